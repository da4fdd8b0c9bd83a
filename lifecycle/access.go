package lifecycle

import (
	"context"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/imagetar"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// onNode runs fn on a running node. No node name means the control plane.
func (m *Manager) onNode(ctx context.Context, name, nodeName string, fn func(*node.Node) error) error {
	c, err := m.open(name)
	if err != nil {
		return err
	}
	number, err := c.number(nodeName)
	if err != nil {
		return err
	}
	n, err := c.connect(ctx, number)
	if err != nil {
		return err
	}
	defer n.Close()
	return fn(n)
}

// SSH runs a session on a node.
func (m *Manager) SSH(ctx context.Context, name, nodeName string, session drivers.Session) error {
	return m.onNode(ctx, name, nodeName, func(n *node.Node) error { return n.Attach(ctx, session) })
}

// Address returns a node's address on the cluster's private network.
func (m *Manager) Address(ctx context.Context, name, nodeName string) (string, error) {
	c, err := m.open(name)
	if err != nil {
		return "", err
	}
	number, err := c.number(nodeName)
	if err != nil {
		return "", err
	}
	status, err := c.backend.Inspect(ctx, c.machine(number))
	return status.Address.Addr().String(), err
}

// Kubeconfig returns the path of a kubeconfig that holds only this cluster, which must run.
func (m *Manager) Kubeconfig(ctx context.Context, name string) (string, error) {
	c, err := m.open(name)
	if err != nil {
		return "", err
	}
	if c.state.Spec.NoKubernetes {
		return "", fault.New(fault.NotRunning, "the cluster %q has no Kubernetes", name).
			Advise("Run 'drydock start -p %s --no-kubernetes=false'.", name)
	}
	_, err = c.runningWith(ctx, spec.ControlPlane)
	return c.stored.Kubeconfig(), err
}

// LoadImage imports an image archive into every running node and returns the images' names.
func (m *Manager) LoadImage(ctx context.Context, name, archive string) ([]string, error) {
	images, err := imagetar.Names(archive)
	if err != nil {
		return nil, err
	}
	_, err = m.change(ctx, name, func(c *cluster) error {
		running, err := c.runningWith(ctx, spec.ControlPlane)
		if err != nil {
			return err
		}
		if err := m.checkSpace(); err != nil {
			return err
		}
		for _, number := range c.state.Spec.Nodes {
			if !slices.Contains(running, number) {
				c.Progress.Note("%s is stopped and does not get the image", c.machine(number).Name)
			}
		}
		return c.Progress.Step("load image", func() error {
			return each(ctx, running, func(ctx context.Context, number int) error {
				return m.onNode(ctx, name, c.machine(number).Name, func(n *node.Node) error {
					return m.blameSpace(ctx, []*node.Node{n}, n.LoadImage(ctx, archive))
				})
			})
		})
	})
	return images, err
}
