package kubeadm

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Endpoint is where Kubernetes' components and drydock's pods find the API: a relay on each node.
func Endpoint() netip.AddrPort { return netip.MustParseAddrPort(nodeimage.Endpoint) }

// SyncEndpoint tells the node's relay, which starts with the kubelet, where the control planes are.
func SyncEndpoint(ctx context.Context, n *node.Node, planes []netip.Addr) error {
	// A control plane lists itself first.
	own := max(slices.Index(planes, n.Address.Addr()), 0)
	var list []byte
	for _, address := range slices.Concat(planes[own:], planes[:own]) {
		list = fmt.Appendln(list, netip.AddrPortFrom(address, APIPort))
	}
	_, err := n.SyncFile(ctx, node.APIServers, list)
	return err
}
