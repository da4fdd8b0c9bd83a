package kubeadm

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

func sharedEndpoint() netip.AddrPort { return netip.MustParseAddrPort(nodeimage.Endpoint) }

// Endpoint is where workers and drydock's own pods find the API.
func Endpoint(s spec.Spec, first node.Identity) netip.AddrPort {
	if s.HA() {
		return sharedEndpoint()
	}
	return netip.AddrPortFrom(first.Address.Addr(), APIPort)
}

// SyncEndpoint tells the node's relay, which starts with the kubelet, where the control planes are.
func SyncEndpoint(ctx context.Context, n *node.Node, planes []netip.Addr) error {
	// A relay that is no longer needed goes on for the pods that still use it.
	if current, err := n.ReadFile(ctx, nodeimage.EndpointList); err != nil || (len(planes) == 1 && len(current) == 0) {
		return err
	}
	// Its own first, if it is one.
	own := max(slices.Index(planes, n.Address.Addr()), 0)
	var list []byte
	for _, address := range slices.Concat(planes[own:], planes[:own]) {
		list = fmt.Appendln(list, netip.AddrPortFrom(address, APIPort))
	}
	_, err := n.SyncFile(ctx, nodeimage.EndpointList, list)
	return err
}
