package container

import (
	"errors"
	"net/netip"

	"github.com/vishvananda/netlink"
)

// hostRoutes reads every table, since a VPN often has its own.
func hostRoutes() ([]netip.Prefix, error) {
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{}, netlink.RT_FILTER_TABLE)
	// That a route changed meanwhile does not make the others wrong.
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return nil, err
	}
	var ranges []netip.Prefix
	for _, route := range routes {
		if prefix, err := netip.ParsePrefix(route.Dst.String()); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	return ranges, nil
}
