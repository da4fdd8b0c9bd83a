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
	"github.com/drydock/drydock/lifecycle/spec"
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
	return nil, fault.New(fault.BadInput, "the %s driver has no snapshots", c.state.Spec.Driver).Advise("The native, docker and podman drivers do.")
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
		if err != nil {
			return err
		}
		err = c.saveSnapshot(ctx, snapshot)
		if reason, _ := fault.Explain(err); running == nil || reason.IsInput() || ctx.Err() != nil {
			return err
		}
		// With less, Kubernetes could not be brought back.
		if !c.state.Spec.NoKubernetes && (running[0] != spec.ControlPlane || c.checkQuorum(running) != nil) {
			running = c.state.Spec.Nodes
		}
		return errors.Join(err, c.converge(ctx, goal{nodes: running}))
	})
}

// saveSnapshot leaves the cluster stopped, unless it refuses.
func (c *cluster) saveSnapshot(ctx context.Context, name string) error {
	disks, err := c.disks()
	if err != nil {
		return err
	}
	taken, listErr := c.stored.Snapshots()
	statuses, inspectErr := c.inspectAll(ctx)
	if err := cmp.Or(listErr, inspectErr, c.checkSpace()); err != nil {
		return err
	}
	machines := map[string]drivers.Machine{}
	for i, number := range c.state.Spec.Nodes {
		if machine := c.machine(number); statuses[i].State != drivers.Absent {
			machines[machine.Name] = machine
		}
	}
	switch {
	case len(taken) >= store.MaxSnapshots:
		return fault.New(fault.BadInput, "a cluster keeps at most %d snapshots", store.MaxSnapshots).Advise("Drop one with 'drydock snapshot delete'.")
	case statuses[0].State == drivers.Absent:
		return fault.New(fault.BadInput, "the cluster %q has no disk yet", c.stored.Name).Advise("Run 'drydock start -p %s' first.", c.stored.Name)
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

// RestoreSnapshot takes the cluster back to a snapshot, and starts it.
func (m *Manager) RestoreSnapshot(ctx context.Context, name, snapshot string) (status Status, err error) {
	// Not alter: this restore takes the place of one that was cut short.
	err = m.hold(ctx, name, func(c *cluster) error {
		_, driverErr := c.disks()
		_, snapshotErr := c.stored.Snapshot(snapshot)
		if err := cmp.Or(driverErr, snapshotErr, c.checkSpace(), c.checkMounts()); err != nil {
			return err
		}
		// From this write on, every command goes forward to the snapshot.
		c.state.Restoring = snapshot
		if err := c.save(); err != nil {
			return err
		}
		if err := c.restore(ctx); err != nil {
			return err
		}
		if err := c.converge(ctx, goal{nodes: c.state.Spec.Nodes}); err != nil {
			return err
		}
		status, err = c.status(ctx)
		return err
	})
	return status, err
}

func (c *cluster) finishRestore(ctx context.Context) error {
	if c.state.Restoring == "" {
		return nil
	}
	c.Progress.Note("going on with the restore of %q, which the last command did not finish", c.state.Restoring)
	return c.restore(ctx)
}

// restore only reads the snapshot, so it can be begun any number of times.
func (c *cluster) restore(ctx context.Context) error {
	disks, driverErr := c.disks()
	snapshot, snapshotErr := c.stored.Snapshot(c.state.Restoring)
	if err := cmp.Or(driverErr, snapshotErr); err != nil {
		return err
	}
	if err := c.stop(ctx, c.stored); err != nil {
		return err
	}
	// What ties the cluster to the host stays as it is now.
	now := c.state
	c.state = snapshot.State
	c.state.Ports, c.state.Kubeconfigs = now.Ports, now.Kubeconfigs
	c.state.Spec.Offline, c.state.Spec.Ports, c.state.Spec.Mounts = now.Spec.Offline, now.Spec.Ports, now.Spec.Mounts
	return c.Progress.Step("restore snapshot "+snapshot.Name, func() error {
		if err := c.deleteAllBut(ctx, snapshot.Disks); err != nil {
			return err
		}
		if err := each(ctx, c.state.Spec.Nodes, func(ctx context.Context, number int) error {
			if machine := c.machine(number); slices.Contains(snapshot.Disks, machine.Name) {
				return disks.RestoreDisk(ctx, machine, snapshot.DiskDir(machine.Name))
			}
			return nil
		}); err != nil {
			return err
		}
		if err := c.stored.RestoreBelongings(snapshot); err != nil {
			return err
		}
		if err := c.save(); err != nil {
			return err
		}
		return c.stored.KeepArchives(c.state.Images)
	})
}

func (c *cluster) deleteAllBut(ctx context.Context, kept []string) error {
	found, err := c.stored.Machines()
	if err != nil {
		return err
	}
	return each(ctx, found[c.state.Spec.Driver], func(ctx context.Context, machine drivers.Machine) error {
		if slices.Contains(kept, machine.Name) {
			return nil
		}
		return errors.Join(c.stored.ForgetKeys(machine.Name), c.backend.Delete(ctx, machine))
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
