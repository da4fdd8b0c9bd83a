package host

import (
	"context"
	_ "embed"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/suites/internal/fakeservices"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/observe"
	"github.com/drydock/drydock/suites/internal/promise"
)

//go:embed vpn.sh
var vpnScript string

func network(f *framework.Framework) {
	It("host/network: A VPN route over the cluster's ranges, or a loopback resolver on the host, breaks neither the cluster nor the host.",
		f.Promise(promise.Needs(tool.TestHost), promise.Alone()),
		func(ctx context.Context) {
			By("routing every private range into a VPN, and resolving through the loopback")
			DeferCleanup(func(ctx context.Context) { f.OnHost(ctx, "ip link delete vpn") })
			f.OnHost(ctx, vpnScript)
			fakeservices.LoopbackResolver(ctx, f)
			web := fakeservices.Web(ctx)

			// IPv6 is left out, because the kernel adds its routes for the new link asynchronously.
			routes := func() []string { return strings.Split(f.OnHost(ctx, "ip -4 route show table all"), "\n") }
			nodes, before := f.NodesUpTo(2), routes()
			f.Start(ctx, tool.StartOptions{Nodes: nodes, Outside: tool.Online})
			f.Serve(ctx, nodes, "web")
			By("reaching an outside server by name from each pod")
			for node, answer := range f.FetchFrom(ctx, "web", fmt.Sprintf("http://web%s:%d", fakeservices.Domain, web.Port())) {
				framework.Same("the answer to the pod on "+node, fakeservices.Greeting, answer)
			}

			By("asking where the host sends what lies beside the nodes and the pods")
			var neighbours []netip.Addr
			for _, node := range f.ReadyNodes(ctx, nodes) {
				for _, address := range []netip.Addr{netip.MustParseAddr(framework.Address(node)), netip.MustParsePrefix(node.Spec.PodCIDR).Addr()} {
					octets := address.As4()
					octets[3] = 200
					neighbours = append(neighbours, netip.AddrFrom4(octets))
				}
			}
			devices := func() map[string]string {
				found := map[string]string{}
				for _, address := range neighbours {
					found[address.String()] = regexp.MustCompile(`dev \S+`).FindString(f.OnHost(ctx, `ip route get "$1"`, address.String()))
				}
				return found
			}
			during := devices()
			framework.Must(f.Tool.Delete(ctx))
			framework.Same("the host's routes after delete, against those before the start", before, routes())
			for address, own := range devices() {
				if own == "dev vpn" {
					framework.Same("the route to "+address+" while the cluster ran", own, during[address])
				}
			}
		})
}

func offline(f *framework.Framework) {
	It("host/offline: A pod reaches an outside server by address and by name, and neither it nor its node does while the cluster is offline.",
		f.Promise(promise.Needs(tool.TestHost, tool.OfflineSwitch, tool.Restart), promise.Alone()),
		func(ctx context.Context) {
			fakeservices.LoopbackResolver(ctx, f)
			web := fakeservices.Web(ctx)
			byAddress, byName := "http://"+web.String(), fmt.Sprintf("http://web%s:%d", fakeservices.Domain, web.Port())
			f.Start(ctx, tool.StartOptions{Outside: tool.Offline})
			f.Serve(ctx, 1, "web")
			node := f.NodeNames(ctx)[0]
			reaches := func() map[string]bool {
				f.ExpectServing(ctx, "web", 1)
				_, err := observe.OnNode(ctx, f, node, "fetch", byAddress)
				return map[string]bool{
					"the node":          err == nil,
					"a pod, by address": f.FetchFrom(ctx, "web", byAddress)[node] == fakeservices.Greeting,
					"a pod, by name":    f.FetchFrom(ctx, "web", byName)[node] == fakeservices.Greeting,
				}
			}
			Expect(reaches()).To(framework.Each(BeFalse()), "who reaches %s from a new offline cluster", testhost.OutsideAddress)
			f.Start(ctx, tool.StartOptions{Outside: tool.Online})
			// kube-proxy may not have seen a new DNS pod yet.
			Eventually(ctx, reaches).WithTimeout(f.Timeouts.Propagation).Should(framework.Each(BeTrue()), "who reaches it online")
			f.Start(ctx, tool.StartOptions{Outside: tool.Offline})
			Expect(reaches()).To(framework.Each(BeFalse()), "who reaches it offline again")
		})
}
