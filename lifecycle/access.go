package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// Log is the end of one log on a node.
type Log struct {
	Node   string `json:"node"`
	Source string `json:"source"`
	Text   string `json:"text"`
}

// Logs returns the last lines from a node's services and its pods in
// kube-system. It reads the node's files, so it works while the API is down.
func (m *Manager) Logs(ctx context.Context, name, nodeName string, lines int) (logs []Log, err error) {
	err = m.onNode(ctx, name, nodeName, func(n *node.Node) error {
		for _, unit := range []string{n.RuntimeUnit, "kubelet"} {
			text, err := n.Run(ctx, "journalctl", "--unit="+unit, fmt.Sprint("--lines=", lines), "--output=short-precise")
			if err != nil {
				return err
			}
			logs = append(logs, Log{Node: n.Name, Source: unit, Text: strings.TrimSpace(text)})
		}
		const dir = "/var/log/containers/"
		found, err := n.Run(ctx, "sh", "-c", `for f in "$0"*_kube-system_*.log; do [ ! -e "$f" ] || echo "$f"; done`, dir)
		if err != nil {
			return err
		}
		for _, path := range strings.Fields(found) {
			text, err := n.ContainerLog(ctx, path, lines)
			if err != nil {
				text = err.Error() // The kubelet has just removed it; the others still matter.
			}
			pod, _, _ := strings.Cut(strings.TrimPrefix(path, dir), "_")
			logs = append(logs, Log{Node: n.Name, Source: "pod/" + pod, Text: text})
		}
		return nil
	})
	return logs, err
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
		for _, number := range c.state.Spec.Nodes {
			if !slices.Contains(running, number) {
				c.Progress.Note("%s is stopped and does not get the image", c.machine(number).Name)
			}
		}
		return c.Progress.Step("load image", func() error {
			return each(ctx, running, func(ctx context.Context, number int) error {
				return m.onNode(ctx, name, c.machine(number).Name, func(n *node.Node) error { return n.LoadImage(ctx, archive) })
			})
		})
	})
	return images, err
}
