package lifecycle

import (
	"context"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Pause holds the pods and Kubernetes still, with their memory. SSH goes on working.
func (m *Manager) Pause(ctx context.Context, name string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		if c.state.Spec.NoKubernetes {
			return fault.New(fault.BadInput, "the cluster %q has no Kubernetes to pause", name).Advise("Run 'drydock stop -p %s'.", name)
		}
		found, err := c.inspect(ctx, c.state.Spec.Nodes)
		running := found.running()
		if err == nil && running == nil {
			err = c.checkFirstRuns(found)
		}
		if err != nil {
			return err
		}
		c.state.MayBePaused = true
		if err := c.save(); err != nil {
			return err
		}
		return c.Progress.Step("pause "+name, func() error {
			return onEach(ctx, running, c.connect, func(ctx context.Context, n *node.Node) error { return n.Pause(ctx) })
		})
	})
}

// Unpause returns when the cluster is usable again. Nodes that are stopped stay so.
func (m *Manager) Unpause(ctx context.Context, name string) (Status, error) {
	return m.change(ctx, name, func(c *cluster) error {
		running, err := c.runningWithControlPlane(ctx)
		if err != nil {
			return err
		}
		return c.converge(ctx, goal{nodes: running})
	})
}
