package lifecycle

import (
	"cmp"
	"context"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Start makes the cluster run as asked, whether it is absent, half made,
// stopped, crashed or running. It returns when the cluster is usable.
func (m *Manager) Start(ctx context.Context, name string, change spec.Change) (status Status, err error) {
	// Planned once before the lock too, so that bad input makes no folder.
	planned, _, err := m.plan(ctx, name, change, "")
	if err != nil {
		return status, err
	}
	err = m.locked(ctx, name, func(store.Cluster) error {
		c, differences, err := m.plan(ctx, name, change, planned.state.Spec.Driver)
		if err != nil {
			return err
		}
		if c.traits.Caveat != "" {
			m.Progress.Note("warning: %s", c.traits.Caveat)
		}
		for _, line := range differences {
			m.Progress.Note("changing %s", line)
		}
		if err := c.converge(ctx, goal{nodes: c.state.Spec.Nodes, switchContext: true}); err != nil {
			return err
		}
		status, err = c.status(ctx)
		return err
	})
	return status, err
}

// plan returns the cluster with the change applied and checked, but not saved.
// A new one that names no driver gets the given one or, if that is "", the best.
func (m *Manager) plan(ctx context.Context, name string, change spec.Change, driver string) (c *cluster, differences []string, err error) {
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

	next, err := state.Spec.Apply(change, history(state, exists))
	if err != nil {
		return nil, nil, err
	}
	if exists {
		differences = state.Spec.Diff(next)
	} else if next.KubernetesVersion != nodeimage.KubernetesVersion {
		return nil, nil, fault.New(fault.BadInput, "this drydock has no Kubernetes %s", next.KubernetesVersion).
			Advise("Choose from: %s.", nodeimage.KubernetesVersion)
	}
	if next.Driver == "" {
		if next.Driver, err = m.BestDriver(ctx, next); err != nil {
			return nil, nil, err
		}
		m.Progress.Note("using the %s driver, the best one that can run here", next.Driver)
	}
	state.Spec = next

	c = &cluster{Manager: m, stored: stored, state: state}
	if err := c.findDriver(); err != nil {
		return nil, nil, err
	}
	if _, err := c.proxy(); err != nil {
		return nil, nil, err
	}
	if err := c.checkMachines(ctx, change); err != nil || next.NoKubernetes {
		return c, differences, err
	}
	status, err := c.backend.Inspect(ctx, c.machine(spec.ControlPlane))
	if err != nil {
		return nil, nil, err
	}
	return c, differences, cmp.Or(c.checkRanges(status.Address), kubeconfig.Default().Check(c.kubeconfigEntry()))
}

func (c *cluster) kubeconfigEntry() kubeconfig.Entry {
	return kubeconfig.Entry{Name: c.stored.Name, Dir: c.stored.Dir}
}

func history(state store.State, exists bool) spec.History {
	// A kubeconfig is written as soon as the API is up.
	return spec.History{Exists: exists, Registered: state.Kubeconfigs != nil, Retired: state.Retired}
}
