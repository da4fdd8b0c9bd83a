package lifecycle

import (
	"context"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/spec"
)

// EnableAddon returns when the addon serves. If it cannot, the cluster's addons
// are put back as they were. On a stopped cluster it takes effect at the next start.
func (m *Manager) EnableAddon(ctx context.Context, name string, addon spec.Addon) (Status, error) {
	if err := addon.Check(); err != nil {
		return Status{}, err
	}
	return m.change(ctx, name, func(c *cluster) error {
		next, err := c.state.Spec.WithAddon(addon)
		if err != nil {
			return err
		}
		return c.changeAddons(ctx, next)
	})
}

// DisableAddon removes everything that the addon made.
func (m *Manager) DisableAddon(ctx context.Context, name, addon string) (Status, error) {
	if err := (spec.Addon{Name: addon}).Check(); err != nil {
		return Status{}, err
	}
	return m.change(ctx, name, func(c *cluster) error { return c.changeAddons(ctx, c.state.Spec.WithoutAddon(addon)) })
}

func (c *cluster) changeAddons(ctx context.Context, next spec.Spec) error {
	found, err := c.inspect(ctx, c.state.Spec.Nodes)
	if err != nil {
		return err
	}
	if len(c.controlPlanesAmong(found.running())) == 0 {
		if found[spec.FirstNode].State == drivers.Unreachable {
			return c.checkFirstRuns(found)
		}
		c.Progress.Note("the cluster is stopped; the next start applies this")
		// It has been acknowledged, so the failure of another change must not undo it.
		if c.state.Spec = next; c.state.Fallback != nil {
			c.state.Fallback.Addons = next.Addons
		}
		return c.save()
	}
	c.propose(next, true)
	return c.converge(ctx, goal{nodes: found.running(), asked: true})
}
