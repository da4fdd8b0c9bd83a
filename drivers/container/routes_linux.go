package container

import (
	"errors"
	"net/netip"

	"github.com/vishvananda/netlink"
)

// hostRoutes returns the destinations in every routing table, because a VPN often has its own table.
func hostRoutes() ([]netip.Prefix, error) {
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{}, netlink.RT_FILTER_TABLE)
	// The dump is interrupted if a route changes meanwhile. The routes that it did return are still valid.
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
