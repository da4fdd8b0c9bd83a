package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// RestoreSnapshot takes the cluster back to a snapshot, and starts it.
func (m *Manager) RestoreSnapshot(ctx context.Context, name, snapshot string) (status Status, err error) {
	// Not alter: this restore takes the place of one that was cut short.
	err = m.hold(ctx, name, func(c *cluster) error {
		_, driverErr := c.disks()
		_, snapshotErr := c.stored.Snapshot(snapshot)
		if err := cmp.Or(driverErr, snapshotErr, c.checkSpace(), c.checkMounts(), c.checkContext()); err != nil {
			return err
		}
		// It vouches for the image that the others are made from. A restore that was cut short has checked that.
		if c.state.Restoring == "" {
			if err := c.checkMade(ctx, c.state.Spec.Nodes[:1]); err != nil {
				return err
			}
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
	c.state = restored(c.state, snapshot)
	return c.Progress.Step("restore snapshot "+snapshot.Name, func() error {
		if err := c.deleteAllBut(ctx, snapshot.Disks); err != nil {
			return err
		}
		if err := each(ctx, c.state.Spec.Nodes, func(ctx context.Context, number int) error {
			return disks.RestoreDisk(ctx, c.machine(number), snapshot.DiskDir(c.machine(number).Name))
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

// restored is the snapshot's state, but what ties the cluster to the host stays as it is now.
func restored(now store.State, snapshot store.Snapshot) store.State {
	state := snapshot.State
	state.Ports, state.Kubeconfigs = now.Ports, now.Kubeconfigs
	state.Spec.Offline, state.Spec.Ports, state.Spec.Mounts = now.Spec.Offline, now.Spec.Ports, now.Spec.Mounts
	return state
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
