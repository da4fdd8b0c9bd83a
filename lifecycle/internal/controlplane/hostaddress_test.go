package controlplane

import (
	"net"
	"net/netip"
	"testing"
)

func TestTheHostIsNamedByAnAddressThatNodesCanReach(t *testing.T) {
	hidden := netip.MustParsePrefix("192.168.206.0/23")
	var addresses []net.Addr
	add := func(ips ...string) {
		for _, ip := range ips {
			parsed := netip.MustParseAddr(ip)
			addresses = append(addresses, &net.IPNet{IP: parsed.AsSlice(), Mask: net.CIDRMask(24, parsed.BitLen())})
		}
	}
	add("127.0.0.1", "169.254.1.1", "2001:db8::1", "192.168.207.11")
	if got := firstVisible(addresses, hidden); got.IsValid() {
		t.Errorf("got %v, want no address", got)
	}
	add("192.168.1.5")
	if got := firstVisible(addresses, hidden); got.String() != "192.168.1.5" {
		t.Errorf("got %v, want 192.168.1.5", got)
	}
}
