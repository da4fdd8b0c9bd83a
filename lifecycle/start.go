package lifecycle

import (
	"cmp"
	"context"
	"errors"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Start makes the cluster run as asked, whether it is absent, half made,
// stopped, crashed or running. It returns when the cluster is usable.
func (m *Manager) Start(ctx context.Context, name string, change spec.Change) (status Status, err error) {
	// First, since the change is to the cluster of the snapshot.
	if c, err := m.open(name); err == nil && c.state.Restoring != "" {
		if err := m.alter(ctx, name, func(*cluster) error { return nil }); err != nil {
			return status, err
		}
	}
	// Planned once before the lock too, so that bad input makes no directory.
	planned, _, err := m.plan(ctx, name, change, "")
	if err != nil {
		return status, err
	}
	err = m.locked(ctx, name, func(store.Cluster) error {
		if stored, err := m.open(name); err == nil {
			if err := stored.finishRestore(ctx); err != nil {
				return err
			}
		}
		c, before, err := m.plan(ctx, name, change, planned.state.Spec.Driver)
		if err != nil {
			return err
		}
		if c.traits.Caveat != "" {
			m.Progress.Note("warning: %s", c.traits.Caveat)
		}
		for _, line := range c.state.Spec.Keeps(change) {
			m.Progress.Note("keeping %s", line)
		}
		if err := c.takeOver(ctx, before); err != nil {
			return err
		}
		snapshot, err := c.prepareRelease(ctx, before)
		if err != nil {
			return err
		}
		// The driver would restart the nodes by itself, but it knows nothing of pods.
		if before != nil && snapshot == "" && c.driverReboots(before.state.Spec) {
			if err := m.stop(ctx, c.stored); err != nil {
				return err
			}
		}
		err = c.converge(ctx, goal{nodes: c.state.Spec.Nodes, switchContext: true, contextChecked: true, asked: change.CanBeUndone()})
		if reason, advice := fault.Explain(err); err != nil && snapshot != "" {
			return fault.New(reason, "%w", err).Advise("%s\nTo go back to before the upgrade: drydock snapshot restore %s -p %s", advice, snapshot, name)
		}
		// What this command made only to ask about the options holds no data.
		if reason, _ := fault.Explain(err); reason == fault.BadInput && before == nil && c.state.Kubeconfigs == nil {
			return errors.Join(err, m.remove(ctx, c.stored))
		} else if err != nil {
			return err
		}
		status, err = c.status(ctx)
		return err
	})
	return status, err
}

// takeOver says how the cluster differs from what it was, if it was, and has the components check that.
func (c *cluster) takeOver(ctx context.Context, before *cluster) error {
	if before == nil {
		return nil
	}
	if damage := c.stored.Damage(); damage != nil {
		c.Progress.Note("%v; restoring it from its spare", damage)
	}
	for _, line := range before.state.Spec.Diff(c.state.Spec) {
		c.Progress.Note("changing %s", line)
	}
	if !c.hasWorked() {
		return nil
	}
	// A paused API would only be waited for.
	if !c.state.MayBePaused {
		if err := c.checkSizes(ctx); err != nil {
			return err
		}
	}
	return before.checkOptions(ctx, c.state.Spec)
}

// plan returns the cluster with the change applied and checked, but not saved, and as it is stored, if it is.
// A new one that names no driver gets the given one or, if that is "", the best.
func (m *Manager) plan(ctx context.Context, name string, change spec.Change, driver string) (c, before *cluster, err error) {
	stored, err := store.Open(m.Home, name)
	if err != nil {
		return nil, nil, err
	}
	if change.Driver != nil {
		if _, err := m.Driver(*change.Driver); err != nil {
			return nil, nil, err
		}
	}
	state, err := stored.Load()
	exists := err == nil
	if reason, _ := fault.Explain(err); reason == fault.NotFound {
		state.Spec = spec.Default(driver, nodeimage.KubernetesVersion)
	} else if err != nil {
		return nil, nil, err
	}
	// A start finishes the restore first, so a preview must count from the snapshot too.
	if state.Restoring != "" {
		snapshot, err := stored.Snapshot(state.Restoring)
		if err != nil {
			return nil, nil, err
		}
		state = restored(state, snapshot)
		state.Restoring = snapshot.Name
	}

	next, err := state.Spec.Apply(change, history(state, exists))
	if err != nil {
		return nil, nil, err
	}
	if next.Driver == "" {
		if next.Driver, err = m.BestDriver(ctx, next); err != nil {
			return nil, nil, err
		}
		m.Progress.Note("using the %s driver, the best one that can run here", next.Driver)
	}

	c = &cluster{Manager: m, stored: stored, state: state}
	c.propose(next, exists)
	if err := c.findDriver(); err != nil {
		return nil, nil, err
	}
	if exists {
		before = new(*c)
		before.state = state
	}
	if _, err := c.proxy(); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(c.checkMachines(ctx, change), c.checkMounts(), c.checkPorts(ctx), m.checkSpace()); err != nil || next.NoKubernetes {
		return c, before, err
	}
	status, err := c.backend.Inspect(ctx, c.machine(spec.FirstNode))
	if err != nil {
		return nil, nil, err
	}
	return c, before, cmp.Or(c.checkRanges(status.Address), c.checkContext())
}

func (c *cluster) kubeconfigEntry() kubeconfig.Entry {
	return kubeconfig.Entry{Name: c.stored.Name, Dir: c.stored.Dir}
}

func history(state store.State, exists bool) spec.History {
	// A kubeconfig is written as soon as the API is up.
	h := spec.History{Exists: exists, Registered: state.Kubeconfigs != nil, Retired: state.Retired}
	if state.Fallback != nil {
		h.ProvenVersion = state.Fallback.KubernetesVersion
	}
	return h
}
