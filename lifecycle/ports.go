package lifecycle

import (
	"context"
	"net/netip"
	"strings"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/spec"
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
