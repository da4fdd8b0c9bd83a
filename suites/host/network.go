package host

import (
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fixtures/testhost"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/outside"
)

func network(ctx context.Context, lab *harness.Lab) {
	By("routing every private range into a VPN, and resolving through the loopback")
	DeferCleanup(func(ctx context.Context) { lab.OnHost(ctx, "ip link delete vpn") })
	lab.OnHost(ctx, `ip link add vpn up type veth peer name vpn-far; ip link set vpn-far up
for range in 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10; do ip route add $range dev vpn; done`)
	outside.LoopbackResolver(ctx, lab)
	web := outside.Web(ctx)

	// Not IPv6, whose routes for the new link come by themselves a little later.
	routes := func() []string { return strings.Split(lab.OnHost(ctx, "ip -4 route show table all"), "\n") }
	nodes, before := lab.NodesUpTo(2), routes()
	lab.Start(ctx, tool.StartOptions{Nodes: nodes, Outside: tool.Online})
	lab.Serve(ctx, nodes, "web")
	By("reaching an outside server by name from each pod")
	for node, answer := range lab.FetchFrom(ctx, "web", fmt.Sprintf("http://web%s:%d", outside.Domain, web.Port())) {
		harness.Same("the answer to the pod on "+node, outside.Greeting, answer)
	}

	By("asking where the host sends what lies beside the nodes and the pods")
	var neighbours []netip.Addr
	for _, node := range lab.ReadyNodes(ctx, nodes) {
		for _, address := range []netip.Addr{netip.MustParseAddr(harness.Address(node)), netip.MustParsePrefix(node.Spec.PodCIDR).Addr()} {
			octets := address.As4()
			octets[3] = 200
			neighbours = append(neighbours, netip.AddrFrom4(octets))
		}
	}
	devices := func() map[string]string {
		found := map[string]string{}
		for _, address := range neighbours {
			found[address.String()] = regexp.MustCompile(`dev \S+`).FindString(lab.OnHost(ctx, `ip route get "$1"`, address.String()))
		}
		return found
	}
	during := devices()
	harness.Must(lab.Tool.Delete(ctx))
	harness.Same("the host's routes after delete, against those before the start", before, routes())
	for address, own := range devices() {
		if own == "dev vpn" {
			harness.Same("the way to "+address+" while the cluster ran", own, during[address])
		}
	}
}

func offline(ctx context.Context, lab *harness.Lab) {
	outside.LoopbackResolver(ctx, lab)
	web := outside.Web(ctx)
	byAddress, byName := "http://"+web.String(), fmt.Sprintf("http://web%s:%d", outside.Domain, web.Port())
	lab.Start(ctx, tool.StartOptions{Outside: tool.Offline})
	lab.Serve(ctx, 1, "web")
	node := lab.NodeNames(ctx)[0]
	reaches := func() map[string]bool {
		lab.ExpectServing(ctx, "web", 1)
		_, err := lab.Tool.Exec(ctx, node, "curl -fsS --max-time 3 "+byAddress)
		return map[string]bool{
			"the node":          err == nil,
			"a pod, by address": lab.FetchFrom(ctx, "web", byAddress)[node] == outside.Greeting,
			"a pod, by name":    lab.FetchFrom(ctx, "web", byName)[node] == outside.Greeting,
		}
	}
	Expect(reaches()).To(harness.Each(BeFalse()), "who reaches %s from a new offline cluster", testhost.OutsideAddress)
	lab.Start(ctx, tool.StartOptions{Outside: tool.Online})
	// kube-proxy may have yet to hear of a new DNS pod.
	Eventually(ctx, reaches).WithTimeout(lab.Timeouts.Propagation).Should(harness.Each(BeTrue()), "who reaches it online")
	lab.Start(ctx, tool.StartOptions{Outside: tool.Offline})
	Expect(reaches()).To(harness.Each(BeFalse()), "who reaches it offline again")
}
