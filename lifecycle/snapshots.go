package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Snapshot describes one.
type Snapshot struct {
	Name              string    `json:"name"`
	Created           time.Time `json:"created"`
	KubernetesVersion string    `json:"kubernetesVersion"`
	Nodes             []string  `json:"nodes"`
	// Problem says why it cannot be restored, if it cannot.
	Problem string `json:"problem"`
}

func (c *cluster) disks() (drivers.Disks, error) {
	if disks, ok := c.backend.(drivers.Disks); ok {
		return disks, nil
	}
	return nil, fault.New(fault.BadInput, "the %s driver has no snapshots", c.state.Spec.Driver).Advise("These do: %s.", c.driversThat(hasSnapshots))
}

// checkMade refuses nodes that are half made, or whose container was pruned.
func (c *cluster) checkMade(ctx context.Context, numbers []int) error {
	return each(ctx, numbers, func(ctx context.Context, number int) error {
		status, err := c.backend.Inspect(ctx, c.machine(number))
		if err == nil && status.State == drivers.Absent {
			return fault.New(fault.BadInput, "the node %s is not whole", c.machine(number).Name).Advise("Run 'drydock start -p %s' first.", c.stored.Name)
		}
		return err
	})
}

// SaveSnapshot stops the nodes, so that all their disks are of one moment, copies them, and starts those that ran.
func (m *Manager) SaveSnapshot(ctx context.Context, name, snapshot string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		if exists, err := c.stored.FindSnapshot(snapshot); err != nil {
			return err
		} else if exists {
			return fault.New(fault.BadInput, "there is a snapshot %q already", snapshot).Advise("Choose another name, or delete it first.")
		}
		running, err := c.running(ctx)
		if running != nil {
			err = c.checkContext()
		}
		if err := cmp.Or(err, c.checkMounts()); err != nil {
			return err
		}
		return c.startAgain(ctx, running, c.saveSnapshot(ctx, snapshot))
	})
}

// startAgain brings back the nodes that ran before a saveSnapshot with that outcome.
func (c *cluster) startAgain(ctx context.Context, running []int, outcome error) error {
	if reason, _ := fault.Explain(outcome); running == nil || reason.IsInput() || ctx.Err() != nil {
		return outcome
	}
	// With less, Kubernetes could not be brought back.
	if !c.state.Spec.NoKubernetes && (len(c.controlPlanesAmong(running)) == 0 || c.checkQuorum(running) != nil) {
		running = c.state.Spec.Nodes
	}
	return errors.Join(outcome, c.converge(ctx, goal{nodes: running}))
}

// saveSnapshot leaves the cluster stopped, unless it refuses.
func (c *cluster) saveSnapshot(ctx context.Context, name string) error {
	disks, err := c.disks()
	if err != nil {
		return err
	}
	taken, listErr := c.stored.Snapshots()
	if err := cmp.Or(listErr, c.checkMade(ctx, c.state.Spec.Nodes), c.checkSpace()); err != nil {
		return err
	}
	machines := map[string]drivers.Machine{}
	for _, number := range c.state.Spec.Nodes {
		machines[c.machine(number).Name] = c.machine(number)
	}
	if len(taken) >= store.MaxSnapshots {
		return fault.New(fault.BadInput, "a cluster keeps at most %d snapshots", store.MaxSnapshots).Advise("Drop one with 'drydock snapshot delete'.")
	}
	if err := c.stop(ctx, c.stored); err != nil {
		return err
	}
	return c.Progress.Step("save snapshot "+name, func() error {
		return c.stored.SaveSnapshot(name, c.state, slices.Sorted(maps.Keys(machines)), func(node, dir string) error {
			return disks.SaveDisk(ctx, machines[node], dir)
		})
	})
}

// DeleteSnapshot removes one.
func (m *Manager) DeleteSnapshot(ctx context.Context, name, snapshot string) error {
	return m.hold(ctx, name, func(c *cluster) error {
		// Another may be deleted to make room for the restore.
		if c.state.Restoring == snapshot {
			return fault.New(fault.BadInput, "the cluster is half restored from %q", snapshot).Advise("Finish that with 'drydock start -p %s', or restore another.", name)
		}
		return c.stored.DeleteSnapshot(snapshot)
	})
}

// Snapshots lists the cluster's, the oldest first.
func (m *Manager) Snapshots(name string) ([]Snapshot, error) {
	c, err := m.open(name)
	if err != nil {
		return nil, err
	}
	names, err := c.stored.Snapshots()
	list := []Snapshot{}
	for _, name := range names {
		found, err := c.stored.Snapshot(name)
		one := Snapshot{Name: name, Created: found.Created, Nodes: append([]string{}, found.Disks...)}
		if err != nil {
			one.Problem = err.Error()
		} else if !found.State.Spec.NoKubernetes {
			one.KubernetesVersion = found.State.Spec.KubernetesVersion
		}
		list = append(list, one)
	}
	slices.SortStableFunc(list, func(a, b Snapshot) int { return a.Created.Compare(b.Created) })
	return list, err
}
