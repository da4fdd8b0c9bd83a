package lifecycle

import (
	"cmp"
	"context"
	"errors"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/converge"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/snapshot"
	"github.com/drydock/drydock/lifecycle/internal/status"
)

// Snapshot describes a saved snapshot.
type Snapshot = snapshot.Info

func (m *Manager) checkSnapshots(c *instance.Cluster) error {
	if snapshot.Supported(c.Driver) {
		return nil
	}
	return fault.New(fault.BadInput, "the %s driver has no snapshots", c.State.Spec.Driver).
		Advise("Copy the data out with 'drydock cp' or kubectl, or create a cluster with one of these drivers: %s.", m.driversThat(snapshot.Supported))
}

// SaveSnapshot stops the nodes, so that all their disks are of one moment, copies them, and starts those that ran.
func (m *Manager) SaveSnapshot(ctx context.Context, name, snapshotName string) (Status, error) {
	return m.change(ctx, name, func(c *instance.Cluster) error {
		if exists, err := c.Store.FindSnapshot(snapshotName); err != nil {
			return err
		} else if exists {
			return fault.New(fault.BadInput, "the snapshot %q already exists", snapshotName).Advise("Choose another name, or delete it first.")
		}
		running, err := c.Running(ctx)
		if running != nil {
			err = m.checkContext(c)
		}
		if err := cmp.Or(err, m.checkSnapshots(c), m.checkMounts(c)); err != nil {
			return err
		}
		return m.startAgain(ctx, c, running, snapshot.Save(ctx, c, snapshotName))
	})
}

// startAgain starts the nodes that ran before a snapshot.Save, and adds any error to the outcome of that Save.
func (m *Manager) startAgain(ctx context.Context, c *instance.Cluster, running []int, outcome error) error {
	if reason, _ := fault.Explain(outcome); running == nil || reason.IsInput() || ctx.Err() != nil {
		return outcome
	}
	// Without a quorum of control planes the start could not succeed, so all nodes are started.
	if !c.State.Spec.NoKubernetes && (len(c.ControlPlanesAmong(running)) == 0 || c.CheckQuorum(running) != nil) {
		running = c.State.Spec.Nodes
	}
	return errors.Join(outcome, m.converge(ctx, c, converge.Goal{Nodes: running}))
}

// RestoreSnapshot takes the cluster back to a snapshot, and starts it.
func (m *Manager) RestoreSnapshot(ctx context.Context, name, snapshotName string) (after Status, err error) {
	// An interrupted restore is not finished first, since this one takes its place.
	err = m.withCluster(ctx, name, func(c *instance.Cluster) error {
		_, snapshotErr := c.Store.Snapshot(snapshotName)
		if err := cmp.Or(m.checkSnapshots(c), snapshotErr, c.CheckHostSpace(), m.checkMounts(c), m.checkContext(c)); err != nil {
			return err
		}
		if err := snapshot.Restore(ctx, c, snapshotName); err != nil {
			return err
		}
		if err := m.converge(ctx, c, converge.Goal{Nodes: c.State.Spec.Nodes}); err != nil {
			return err
		}
		after, err = status.Observe(ctx, c)
		return err
	})
	return after, err
}

// DeleteSnapshot removes a snapshot.
func (m *Manager) DeleteSnapshot(ctx context.Context, name, snapshotName string) error {
	return m.withCluster(ctx, name, func(c *instance.Cluster) error {
		// Other snapshots may still be deleted, to make room for the restore.
		if c.State.Restoring == snapshotName {
			return fault.New(fault.BadInput, "the cluster is only partly restored from %q", snapshotName).Advise("Finish that with 'drydock start -p %s', or restore another.", name)
		}
		return c.Store.DeleteSnapshot(ctx, snapshotName)
	})
}

// Snapshots lists the cluster's snapshots, the oldest first.
func (m *Manager) Snapshots(name string) ([]Snapshot, error) {
	c, err := m.open(name)
	if err != nil {
		return nil, err
	}
	return snapshot.List(c)
}
