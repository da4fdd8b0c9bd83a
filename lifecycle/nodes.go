package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/provide"
	"github.com/drydock/drydock/lifecycle/spec"
)

// AddNode adds a node to a running cluster. The address is for a driver that needs one, and otherwise "".
func (m *Manager) AddNode(ctx context.Context, name, address string, controlPlane bool) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		running, err := c.runningWithControlPlane(ctx)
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

// DeleteNode removes a node, other than the first, and its disk. It refuses one that holds volumes, unless told to delete them.
func (m *Manager) DeleteNode(ctx context.Context, name, node string, deleteVolumes bool) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		if err := c.retire(ctx, node, deleteVolumes); err != nil {
			return err
		}
		running, err := c.running(ctx)
		if err != nil {
			return err
		}
		if len(c.controlPlanesAmong(running)) > 0 {
			return c.converge(ctx, goal{nodes: running})
		}
		// The next start tells the API.
		if err := c.save(); err != nil {
			return err
		}
		return c.Progress.Step("delete node", func() error { return c.deleteRetired(ctx) })
	})
}

func (c *cluster) retire(ctx context.Context, node string, deleteVolumes bool) error {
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
	if slices.Contains(c.state.Spec.Nodes, number) {
		if err := c.vacate(ctx, number, deleteVolumes); err != nil {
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

// vacate makes every check that could refuse a node's deletion, and then takes the node out of service.
func (c *cluster) vacate(ctx context.Context, number int, deleteVolumes bool) error {
	running, err := c.running(ctx)
	if err != nil {
		return err
	}
	if len(c.controlPlanesAmong(running)) > 0 {
		if err := cmp.Or(c.checkSpace(), c.checkMounts(), c.checkContext()); err != nil {
			return err
		}
	}
	if !deleteVolumes && history(c.state, true).Registered {
		if err := c.checkNoVolumes(ctx, number, running); err != nil {
			return err
		}
	}
	if c.state.Spec.IsControlPlane(number) {
		if err := c.Progress.Step("leave etcd", func() error { return c.leaveEtcd(ctx, number) }); err != nil {
			return err
		}
	}
	return c.Progress.Step("stop "+c.machine(number).Name, func() error {
		_, err := c.stopNode(ctx, number)
		return err
	})
}

func (c *cluster) checkNoVolumes(ctx context.Context, number int, running []int) error {
	name := c.machine(number).Name
	_, api, err := c.reachAPI(ctx, c.controlPlanesAmong(running))
	if err != nil {
		return fault.New(fault.NotRunning, "cannot tell whether %s holds volumes, since the API does not answer: %w", name, err).
			Advise("Run 'drydock start -p %s' first, or add --delete-volumes to delete the node with any that it has.", c.stored.Name)
	}
	volumes, err := provide.VolumesOn(ctx, api, name)
	if claims := provide.Claims(volumes); err == nil && claims != nil {
		return fault.New(fault.NodeHasVolumes, "%s holds the data of these claims: %s", name, strings.Join(claims, ", ")).
			Advise("Move the data and delete the claims, or add --delete-volumes to delete them with the node.")
	}
	return err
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
		if len(c.controlPlanesAmong(wanted)) == 0 && !c.state.Spec.NoKubernetes {
			return c.checkFirstRuns(found)
		}
		return c.converge(ctx, goal{nodes: wanted})
	})
}

// StopNode powers one node off. When it returns, nothing is scheduled there any more.
func (m *Manager) StopNode(ctx context.Context, name, node string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		number, err := c.number(node)
		if err != nil {
			return err
		}
		var moved []string
		if err := c.Progress.Step("stop "+c.machine(number).Name, func() (err error) {
			moved, err = c.stopNode(ctx, number)
			return err
		}); err != nil {
			return err
		}
		switch running, err := c.running(ctx); {
		case err != nil:
			return err
		case running == nil:
			return c.forwarder().Stop(ctx)
		case moved != nil && c.checkQuorum(running) == nil:
			// The user may well have left them no other node, which is no failure of the stop.
			if err := c.awaitMoved(ctx, running, moved); err != nil && ctx.Err() == nil {
				c.Progress.Note("warning: %v", err)
			}
		}
		return ctx.Err()
	})
}

func (c *cluster) awaitMoved(ctx context.Context, running []int, deployments []string) error {
	nodes, connectErr := c.connectAll(ctx, running)
	defer closeAll(nodes)
	_, api, err := c.reachAPI(ctx, c.controlPlanesAmong(running))
	if err := cmp.Or(connectErr, err); err != nil {
		return err
	}
	view := diagnose.Cluster{API: api, Nodes: nodes, Settled: time.Now(), Slowdown: c.traits.Slowdown}
	return each(ctx, deployments, func(ctx context.Context, name string) error {
		return c.waiterFor(time.Minute).For(ctx, name+" to serve on another node", func(ctx context.Context) error { return view.Deployment(ctx, name) })
	})
}

// without returns the numbers that are not among the others.
func without(numbers []int, others ...int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return slices.Contains(others, number) })
}

// including returns the numbers and one more, in order and without repeats.
func including(numbers []int, number int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(numbers), number))))
}
