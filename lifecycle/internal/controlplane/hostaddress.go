package lifecycle

import (
	"context"
	"net"
	"net/netip"

	"github.com/drydock/drydock/drivers"
)

// hostAddress is the one from which the host would reach the node, and is unset if it has no route.
// Where the node is behind NAT, that is the host's address on its own network, or another if that one is hidden.
func hostAddress(ctx context.Context, node netip.Addr, hidden netip.Prefix) netip.Addr {
	// Nothing is sent.
	conn, err := new(net.Dialer).DialContext(ctx, "udp", netip.AddrPortFrom(node, drivers.SSHPort).String())
	if err != nil {
		return netip.Addr{}
	}
	defer conn.Close()
	if source, _ := netip.ParseAddrPort(conn.LocalAddr().String()); !hidden.Contains(source.Addr()) {
		return source.Addr()
	}
	others, _ := net.InterfaceAddrs() // Without them there is no name, as without a route.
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
