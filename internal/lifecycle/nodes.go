package lifecycle

import (
	"cmp"
	"context"
	"slices"

	"github.com/drydock/drydock/internal/base/fault"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// AddNode adds a node to a running cluster. The address is for a driver that needs one, and otherwise "".
func (m *Manager) AddNode(ctx context.Context, name, address string, controlPlane bool) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		running, err := c.runningWithFirst(ctx)
		if err != nil {
			return err
		}
		before := c.state.Spec
		if joining := c.state.Joining; slices.Contains(before.Nodes, joining) && before.Remote.Addresses[joining] == address && before.IsControlPlane(joining) == controlPlane {
			c.Progress.Note("going on with %s, which the last 'node add' did not finish", c.machine(joining).Name)
			return c.converge(ctx, goal{nodes: including(running, joining)})
		}
		change := spec.Change{Nodes: new(len(before.Nodes) + 1)}
		if controlPlane {
			change.ControlPlanes = new(len(before.ControlPlanes()) + 1)
		}
		if address != "" {
			change.SSHAddresses = append(before.Remote.AddressList(), address)
		}
		next, err := before.Apply(change, history(c.state, true))
		if err != nil {
			return err
		}
		c.propose(next, true)
		if err := c.checkMachines(ctx, change); err != nil {
			return err
		}
		added := c.state.Spec.Nodes[slices.IndexFunc(c.state.Spec.Nodes, func(n int) bool { return !slices.Contains(before.Nodes, n) })]
		c.state.Joining = added
		c.Progress.Note("adding %s", c.machine(added).Name)
		return c.converge(ctx, goal{nodes: including(running, added)})
	})
}

// DeleteNode removes a node, other than the first, and its disk.
func (m *Manager) DeleteNode(ctx context.Context, name, node string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		if err := c.retire(ctx, node); err != nil {
			return err
		}
		running, err := c.running(ctx)
		if err != nil {
			return err
		}
		if slices.Contains(running, spec.FirstNode) {
			return c.converge(ctx, goal{nodes: running})
		}
		// The next start tells the API.
		if err := c.save(); err != nil {
			return err
		}
		return c.Progress.Step("delete node", func() error { return c.deleteRetired(ctx) })
	})
}

func (c *cluster) retire(ctx context.Context, node string) error {
	// Retired nodes count too, so that an interrupted delete can be repeated.
	known := *c
	known.state.Spec.Nodes = slices.Concat(c.state.Spec.Nodes, c.state.Retired)
	number, err := known.number(node)
	if err != nil {
		return err
	}
	if number == spec.FirstNode {
		return fault.New(fault.BadInput, "%s is the first node, which the cluster cannot do without", c.stored.Name).
			Advise("To remove the whole cluster, run 'drydock delete -p %s'.", c.stored.Name)
	}
	if c.state.Spec.IsControlPlane(number) {
		if err := cmp.Or(c.checkSpace(), c.checkMounts(), c.checkContext()); err != nil {
			return err
		}
		if err := c.Progress.Step("leave etcd", func() error { return c.leaveEtcd(ctx, number) }); err != nil {
			return err
		}
	}
	c.state.Spec = c.state.Spec.WithoutNode(number)
	if c.state.Joining == number {
		c.state.Joining = 0
	}
	c.state.Retired = including(c.state.Retired, number)
	return nil
}

// StartNode starts one node and leaves other stopped nodes stopped.
func (m *Manager) StartNode(ctx context.Context, name, node string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		number, err := c.number(node)
		if err != nil {
			return err
		}
		found, err := c.inspect(ctx, c.state.Spec.Nodes)
		if err != nil {
			return err
		}
		wanted := including(found.running(), number)
		if wanted[0] != spec.FirstNode && !c.state.Spec.NoKubernetes {
			return c.checkFirstRuns(found)
		}
		return c.converge(ctx, goal{nodes: wanted})
	})
}

// StopNode powers one node off.
func (m *Manager) StopNode(ctx context.Context, name, node string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		number, err := c.number(node)
		if err != nil {
			return err
		}
		machine := c.machine(number)
		if err := c.Progress.Step("stop "+machine.Name, func() error { return c.stopMachine(ctx, machine) }); err != nil {
			return err
		}
		if running, err := c.running(ctx); err != nil || running != nil {
			return err
		}
		return c.forwarder().Stop(ctx)
	})
}

// including returns the numbers and one more, in order and without repeats.
func including(numbers []int, number int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(numbers), number))))
}
