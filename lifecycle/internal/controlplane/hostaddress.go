package controlplane

import (
	"context"
	"net"
	"net/netip"

	"github.com/drydock/drydock/drivers"
)

// hostAddress returns the address at which pods can reach the host, or the zero value if the host has no route.
// That is the source address of the host's route to the node, unless it lies in the hidden network, which the nodes use for themselves.
func hostAddress(ctx context.Context, node netip.Addr, hidden netip.Prefix) netip.Addr {
	// Connecting a UDP socket picks a route and sends nothing.
	conn, err := new(net.Dialer).DialContext(ctx, "udp", netip.AddrPortFrom(node, drivers.SSHPort).String())
	if err != nil {
		return netip.Addr{}
	}
	defer conn.Close()
	if source, _ := netip.ParseAddrPort(conn.LocalAddr().String()); !hidden.Contains(source.Addr()) {
		return source.Addr()
	}
	others, _ := net.InterfaceAddrs() // On an error the host has no known address, as without a route.
	return firstVisible(others, hidden)
}

func firstVisible(addresses []net.Addr, hidden netip.Prefix) netip.Addr {
	for _, address := range addresses {
		prefix, _ := netip.ParsePrefix(address.String())
		if ip := prefix.Addr(); ip.Is4() && ip.IsGlobalUnicast() && !hidden.Contains(ip) {
			return ip
		}
	}
	return netip.Addr{}
}
