package container

import (
	"context"
	"net/netip"
	"slices"

	"github.com/drydock/drydock/internal/fault"
)

const subnetInUsePattern = `overlap|already used|already being used`

// ensureNetwork creates the cluster's network if it is missing. It keeps the cluster's previous subnet,
// unless another network has taken it.
func (d *Driver) ensureNetwork(ctx context.Context, c cluster, avoid []netip.Prefix) (subnet netip.Prefix, id string, err error) {
	if found, err := d.Engine.inspect(ctx, "network", c.network()); err != nil {
		return subnet, "", err
	} else if found != nil {
		subnet, err = found.subnet()
		return subnet, found.ID, err
	}
	routes, err := hostRoutes()
	if err != nil {
		return subnet, "", err
	}
	choices := freeSubnets(slices.Concat(avoid, routes))
	if c.Subnet.IsValid() {
		choices = slices.Insert(choices, 0, c.Subnet)
	}
	for _, c.Subnet = range choices {
		// Try each subnet in turn: only the engine knows all its networks, and another command may be creating one.
		id, err = d.Engine.run(ctx, "network", "create", c.label(), "--subnet="+c.Subnet.String(), "--gateway="+c.gateway().String(), c.network())
		if !failedWith(err, subnetInUsePattern) {
			return c.Subnet, id, err
		}
	}
	return subnet, "", fault.New(fault.HostUnsuitable, "no subnet is free for the cluster's network").
		Advise("Remove unused networks with '%s network prune'.", d.Engine.binary)
}

// freeSubnets returns the candidate subnets that overlap none of the ranges.
func freeSubnets(ranges []netip.Prefix) []netip.Prefix {
	// Very wide routes are ignored, because a VPN overrides the default route with two /1 routes.
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r netip.Prefix) bool { return r.Bits() < 8 })
	var free []netip.Prefix
	// The last block is reserved for benchmarking. It is used if a VPN routes all the private ranges.
	for _, block := range [][2]byte{{192, 168}, {172, 30}, {10, 213}, {198, 19}} {
		for third := byte(208); third < 255; third++ {
			subnet := netip.PrefixFrom(netip.AddrFrom4([4]byte{block[0], block[1], third, 0}), 24)
			if !slices.ContainsFunc(ranges, subnet.Overlaps) {
				free = append(free, subnet)
			}
		}
	}
	return free
}

func (o *object) subnet() (netip.Prefix, error) {
	for _, entry := range slices.Concat(o.IPAM.Config, o.Subnets) {
		if entry.Subnet.Addr().Is4() {
			return entry.Subnet, nil
		}
	}
	return netip.Prefix{}, fault.New(fault.Engine, "the network %s has no IPv4 subnet", o.ID).Advise("Remove it.")
}
