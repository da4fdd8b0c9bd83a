package forward

import (
	"context"
	"net"
	"net/netip"
	"sync/atomic"

	"github.com/drydock/drydock/drivers"
)

// Route leads from a port of the host to a node's port.
type Route struct {
	Machine drivers.Machine `json:"machine"`
	// Others take the connections that Machine does not.
	Others []drivers.Machine `json:"others,omitempty"`
	// InOrder tries Machine first for every connection. Otherwise the one that last answered is.
	InOrder  bool   `json:"inOrder,omitempty"`
	NodePort uint16 `json:"nodePort"`
	// HostPort, on the loopback, is used if it is free; otherwise the system picks one.
	HostPort uint16 `json:"hostPort"`
	// Exact, if set, is the only place to listen.
	Exact netip.AddrPort `json:"exact,omitzero"`
}

// Ports holds the host's port of each route, by name.
type Ports map[string]uint16

// door is a route that is open. Its machines may change while its listener stays.
type door struct {
	net.Listener
	route atomic.Pointer[Route]
	// last is the place of the machine that last answered, which is tried first.
	last atomic.Int64
}

// update opens and closes listeners to match the plan, unless that is nil. Routes that stay are not disturbed.
func (s *server) update(ctx context.Context, plan *Plan) (Ports, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if plan != nil {
		s.updateTunnels(ctx, plan.Tunnels)
		if err := s.updateRoutes(ctx, plan.Routes); err != nil {
			return nil, err
		}
	}
	ports := Ports{}
	for name, d := range s.doors {
		ports[name] = netip.MustParseAddrPort(d.Addr().String()).Port()
	}
	return ports, nil
}

func (s *server) updateRoutes(ctx context.Context, routes map[string]Route) error {
	for name, d := range s.doors {
		if route, wanted := routes[name]; wanted {
			d.route.Store(&route)
		} else {
			_ = d.Close()
			delete(s.doors, name)
		}
	}
	// Exact ports first and then former ones, or a route with none might be given another's.
	const exact, former, anyPort = 0, 1, 2
	for round := range 3 {
		for name, route := range routes {
			if s.doors[name] != nil || (round == exact) != route.Exact.IsValid() || (round == former && route.HostPort == 0) {
				continue
			}
			listener, err := Listen(ctx, [...]netip.AddrPort{exact: route.Exact, former: loopback(route.HostPort), anyPort: loopback(0)}[round])
			if err != nil && round == former {
				continue
			} else if err != nil {
				return err
			}
			d := &door{Listener: listener}
			d.route.Store(&route)
			s.doors[name] = d
			go Carry(ctx, d, func(ctx context.Context) (net.Conn, error) { return d.dial(ctx, s.nodes) })
		}
	}
	return nil
}

func (d *door) dial(ctx context.Context, nodes Nodes) (conn net.Conn, err error) {
	route, first := d.route.Load(), int(d.last.Load())
	if route.InOrder {
		first = 0
	}
	machines := append([]drivers.Machine{route.Machine}, route.Others...)
	for i := range machines {
		i = (first + i) % len(machines)
		if conn, err = nodes.Dial(ctx, machines[i], route.NodePort); err == nil {
			d.last.Store(int64(i))
			break
		}
		// One that is silent has used up this connection's time, and must not that of the next.
		if ctx.Err() != nil {
			d.last.Store(int64(i + 1))
			break
		}
	}
	return conn, err
}

// Listen listens on exactly that address: an IPv4 wildcard does not take in IPv6.
func Listen(ctx context.Context, address netip.AddrPort) (net.Listener, error) {
	network := "tcp4"
	if address.Addr().Is6() {
		network = "tcp6"
	}
	return new(net.ListenConfig).Listen(ctx, network, address.String())
}

func loopback(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
}

// Address returns HOST:PORT for a forwarded port.
func Address(port uint16) string { return loopback(port).String() }
