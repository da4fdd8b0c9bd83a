// Package podnet is drydock's pod network: the ptp plugin on each node and
// static routes between nodes, with no daemon.
package podnet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	configPath = "/etc/cni/net.d/10-drydock.conflist"
	// scriptPath is run at boot too, so that a node restarts without drydock.
	scriptPath = "/etc/drydock/network.sh"
	// routeProtocol marks the routes as drydock's, among those of other programs.
	routeProtocol = 221
)

// Peer is a node and the addresses of its pods.
type Peer struct {
	Address netip.Addr
	Pods    netip.Prefix
}

type plugin struct {
	Type         string          `json:"type"`
	IPAM         *ipam           `json:"ipam,omitempty"`
	Backend      string          `json:"backend,omitempty"`
	Capabilities map[string]bool `json:"capabilities,omitempty"`
}

type ipam struct {
	Type   string              `json:"type"`
	Subnet netip.Prefix        `json:"subnet"`
	Routes []map[string]string `json:"routes"`
}

// Sync connects the node's pods to those of its peers, which include itself.
func Sync(ctx context.Context, n *node.Node, allPods netip.Prefix, peers []Peer) error {
	var own netip.Prefix
	for _, peer := range peers {
		if peer.Address == n.Address.Addr() {
			own = peer.Pods
		}
	}
	if _, err := n.SyncFile(ctx, scriptPath, []byte(script(n.Address.Addr(), allPods, peers))); err != nil {
		return err
	}
	if _, err := n.Work(ctx, "sh", scriptPath); err != nil {
		return err
	}
	config, err := json.MarshalIndent(struct {
		CNIVersion string   `json:"cniVersion"`
		Name       string   `json:"name"`
		Plugins    []plugin `json:"plugins"`
	}{"1.0.0", "drydock", []plugin{
		{Type: "ptp", IPAM: &ipam{Type: "host-local", Subnet: own, Routes: []map[string]string{{"dst": "0.0.0.0/0"}}}},
		{Type: "portmap", Backend: "nftables", Capabilities: map[string]bool{"portMappings": true}},
	}}, "", "  ")
	if err != nil {
		return err
	}
	// Last, because this file makes the node Ready.
	_, err = n.SyncFile(ctx, configPath, config)
	return err
}

// script holds only addresses, never the user's text. It drops no route that
// is still wanted, so running it again disturbs no traffic.
func script(self netip.Addr, allPods netip.Prefix, peers []Peer) string {
	var text strings.Builder
	fmt.Fprintf(&text, `set -e
nft -f - <<END
table ip drydock
flush table ip drydock
table ip drydock {
	chain postrouting {
		type nat hook postrouting priority srcnat + 1
		ip saddr %[1]s ip daddr != %[1]s masquerade
	}
}
END
# Only a machine of the user's has it.
! command -v drydock-firewall >/dev/null || drydock-firewall open %[1]s
`, allPods)
	var wanted []string
	for _, peer := range peers {
		if peer.Address != self {
			wanted = append(wanted, peer.Pods.String())
			fmt.Fprintf(&text, "ip route replace %s via %s proto %d\n", peer.Pods, peer.Address, routeProtocol)
		}
	}
	fmt.Fprintf(&text, `ip route show proto %[1]d | while read -r range _; do
	case " %[2]s " in *" $range "*) ;; *) ip route del "$range" proto %[1]d ;; esac
done
`, routeProtocol, strings.Join(wanted, " "))
	return text.String()
}
