package container

import (
	"context"
	"net/netip"
	"slices"

	"github.com/drydock/drydock/internal/fault"
)

const taken = `overlap|already used|already being used`

// ensureNetwork keeps the subnet of a cluster that has one, unless another network has taken it.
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
		// Only the engine knows all its networks, and another command may be making one.
		id, err = d.Engine.run(ctx, "network", "create", c.label(), "--subnet="+c.Subnet.String(), "--gateway="+c.gateway().String(), c.network())
		if !said(err, taken) {
			return c.Subnet, id, err
		}
	}
	return subnet, "", fault.New(fault.HostUnsuitable, "no subnet is free for the cluster's network").
		Advise("Remove unused networks with '%s network prune'.", d.Engine.program)
}

// freeSubnets returns those that would hide none of the ranges from the host.
func freeSubnets(ranges []netip.Prefix) []netip.Prefix {
	// A VPN takes over the default route with two halves.
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r netip.Prefix) bool { return r.Bits() < 8 })
	var free []netip.Prefix
	// The last is set aside for benchmarks, and serves where a VPN has all the private ranges.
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
