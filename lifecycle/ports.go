package lifecycle

import (
	"context"
	"maps"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Names of routes, which are keys in the stored state.
const (
	apiRoute   = "api"
	httpRoute  = "http"
	httpsRoute = "https"
)

func sshRoute(node string) string { return "ssh/" + node }

// ServePorts is the cluster's port forwarder. It runs until the cluster stops.
func (m *Manager) ServePorts(ctx context.Context, name string) error {
	c, err := m.open(name)
	if err != nil {
		return err
	}
	return forward.Serve(ctx, c.stored.Dir, forward.Nodes{Dial: c.backend.Dial, LogIn: c.logIn})
}

func (c *cluster) forwarder() forward.Client { return forward.Client{Dir: c.stored.Dir} }

func (c *cluster) openPorts(ctx context.Context) error {
	proxy, err := c.proxy()
	if err != nil {
		return err
	}
	var tunnels []forward.Tunnel
	routes := map[string]forward.Route{}
	add := func(name string, number int, port uint16) {
		routes[name] = forward.Route{Machine: c.machine(number), NodePort: port, HostPort: c.state.Ports[name]}
	}
	for _, number := range c.state.Spec.Nodes {
		add(sshRoute(c.machine(number).Name), number, drivers.SSHPort)
		for port, target := range proxy.Tunnels {
			tunnels = append(tunnels, forward.Tunnel{Machine: c.machine(number), NodePort: port, Target: target})
		}
	}
	if !c.state.Spec.NoKubernetes {
		add(apiRoute, spec.ControlPlane, kubeadm.APIPort)
		// Open with or without the addon, for a controller of the user's own.
		add(httpRoute, spec.ControlPlane, 80)
		add(httpsRoute, spec.ControlPlane, 443)
	}
	ports, err := c.forwarder().Ensure(ctx, c.ForwardCommand(c.stored.Name), forward.Plan{Routes: routes, Tunnels: tunnels})
	if err != nil || maps.Equal(ports, c.state.Ports) {
		return err
	}
	for name, port := range ports {
		if former := c.state.Ports[name]; former != 0 && former != port {
			c.Progress.Note("port %d is taken; %s moves to %d", former, name, port)
		}
	}
	c.state.Ports = ports
	return c.save()
}
