package lifecycle

import (
	"context"
	"maps"
	"net/netip"
	"strings"

	"github.com/drydock/drydock/internal/base/fault"
	"github.com/drydock/drydock/internal/drivers"
	"github.com/drydock/drydock/internal/lifecycle/internal/forward"
	"github.com/drydock/drydock/internal/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// Names of routes, which are keys in the stored state.
const (
	apiRoute   = "api"
	httpRoute  = "http"
	httpsRoute = "https"
)

func sshRoute(node string) string { return "ssh/" + node }

func userRoute(port spec.Port) string { return "port/" + port.String() }

// chosen returns the loopback port that the user has led to the nodes' port, or else that of drydock's own route.
func (c *cluster) chosen(open forward.Ports, nodePort uint16, route string) uint16 {
	for _, port := range c.state.Spec.Ports {
		if port.Node == nodePort && port.Host.String() == forward.Address(open[userRoute(port)]) {
			return port.Host.Port()
		}
	}
	return open[route]
}

// ServePorts is the cluster's port forwarder. It runs until the cluster stops.
func (m *Manager) ServePorts(ctx context.Context, name string) error {
	c, err := m.open(name)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go c.provider().Run(ctx)
	return forward.Serve(ctx, c.stored.Dir, forward.Nodes{Dial: c.backend.Dial, LogIn: c.logIn})
}

func (c *cluster) forwarder() forward.Client { return forward.Client{Dir: c.stored.Dir} }

// checkPorts refuses a port of the user's that the host would not give.
func (c *cluster) checkPorts(ctx context.Context) error {
	if c.state.Spec.Ports == nil {
		return nil
	}
	open, _ := c.forwarder().Ports(ctx) // One that does not run holds none.
	for _, port := range c.state.Spec.Ports {
		try := port.Host
		for name, number := range open {
			// The forwarder will let go of it, but the address may be new.
			if number == try.Port() && strings.HasPrefix(name, "port/") {
				try = netip.AddrPortFrom(try.Addr(), 0)
			}
		}
		listener, err := forward.Listen(ctx, try)
		if err != nil {
			return fault.New(fault.HostUnsuitable, "cannot open the host's port %s: %w", port.Host, err).
				Advise("Free it, or choose another; one below 1024 may need root. A stored one goes with --unset-ports=%d.", port.Host.Port())
		}
		_ = listener.Close()
	}
	return nil
}

func (c *cluster) openPorts(ctx context.Context) error {
	proxy, err := c.proxy()
	if err != nil {
		return err
	}
	var tunnels []forward.Tunnel
	routes := map[string]forward.Route{}
	route := func(port uint16, numbers ...int) forward.Route {
		route := forward.Route{Machine: c.machine(numbers[0]), NodePort: port}
		for _, number := range numbers[1:] {
			route.Others = append(route.Others, c.machine(number))
		}
		return route
	}
	add := func(name string, route forward.Route) {
		route.HostPort = c.state.Ports[name]
		routes[name] = route
	}
	for _, port := range c.state.Spec.Ports {
		own := route(port.Node, c.state.Spec.Nodes...)
		own.Exact = port.Host
		routes[userRoute(port)] = own
	}
	for _, number := range c.state.Spec.Nodes {
		add(sshRoute(c.machine(number).Name), route(drivers.SSHPort, number))
		for port, target := range proxy.Tunnels {
			tunnels = append(tunnels, forward.Tunnel{Machine: c.machine(number), NodePort: port, Target: target})
		}
	}
	if !c.state.Spec.NoKubernetes {
		add(apiRoute, route(kubeadm.APIPort, c.state.Spec.ControlPlanes()...))
		// Open with or without the addon, for a controller of the user's own.
		add(httpRoute, route(80, spec.FirstNode))
		add(httpsRoute, route(443, spec.FirstNode))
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
