package lifecycle

import (
	"context"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/converge"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/spec"
)

// EnableAddon returns when the addon serves. If it cannot, the cluster's addons
// are put back as they were. On a stopped cluster it takes effect at the next start.
func (m *Manager) EnableAddon(ctx context.Context, name string, addon spec.Addon) (Status, error) {
	if err := addon.Check(); err != nil {
		return Status{}, err
	}
	return m.change(ctx, name, func(c *instance.Cluster) error {
		next, err := c.State.Spec.WithAddon(addon)
		if err != nil {
			return err
		}
		return m.changeAddons(ctx, c, next)
	})
}

// DisableAddon removes everything that the addon made.
func (m *Manager) DisableAddon(ctx context.Context, name, addon string) (Status, error) {
	if err := (spec.Addon{Name: addon}).Check(); err != nil {
		return Status{}, err
	}
	return m.change(ctx, name, func(c *instance.Cluster) error { return m.changeAddons(ctx, c, c.State.Spec.WithoutAddon(addon)) })
}

func (m *Manager) changeAddons(ctx context.Context, c *instance.Cluster, next spec.Spec) error {
	found, err := c.Inspect(ctx, c.State.Spec.Nodes)
	if err != nil {
		return err
	}
	if len(c.ControlPlanesAmong(found.Running())) == 0 {
		if found[spec.FirstNode].State == drivers.Unreachable {
			return c.CheckFirstRuns(found)
		}
		c.Progress.Note("the cluster is stopped; the next start applies this")
		// This command succeeds, so the rollback of an earlier, unfinished change must not undo it.
		if c.State.Spec = next; c.State.Fallback != nil {
			c.State.Fallback.Addons = next.Addons
		}
		return c.Save()
	}
	c.Propose(next, true)
	return m.converge(ctx, c, converge.Goal{Nodes: found.Running(), FailOnRollback: true})
}
