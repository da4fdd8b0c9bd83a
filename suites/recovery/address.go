package recovery

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func address(f *framework.Framework) {
	It("recovery/address: When a former host port or node address is taken, start ends with a kubeconfig that works, with TLS verified.",
		f.Promise(promise.Needs(tool.Restart)),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})
			expectKept, first := f.Remember(ctx), framework.Address(f.ReadyNodes(ctx, nodes)[0])
			server, err := url.Parse(f.Config.Host)
			framework.Must(err)
			former := []string{server.Host}
			for _, node := range f.Status(ctx).Nodes {
				former = append(former, node.SSHAddress)
			}
			f.Stop(ctx)

			taken := 0
			for _, address := range former {
				if port, err := netip.ParseAddrPort(address); err == nil && port.Addr().IsLoopback() {
					By("taking " + address)
					// If this fails, another process has the port, which serves as well.
					if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
						DeferCleanup(listener.Close)
					}
					taken++
				}
			}
			if f.Has(tool.DockerDaemon) && f.Has(tool.TestHost) {
				subnet := netip.PrefixFrom(netip.MustParseAddr(first), 24).Masked().String()
				By("giving " + subnet + " to another network")
				f.OnHost(ctx, `docker network prune --force; docker network create --subnet="$1" squatter`, subnet)
				DeferCleanup(func(ctx context.Context) { f.OnHost(ctx, "docker network rm squatter") })
				taken++
			}
			if taken == 0 {
				framework.Arrange(errors.New("the cluster has no port or address that the suite could take"))
			}

			f.Start(ctx, tool.StartOptions{})
			Expect(f.Config.Insecure).To(BeFalse(), "the kubeconfig skips the check of the certificate")
			Expect(f.Config.Host).To(HavePrefix("https://"))
			Expect(f.AskAPI(ctx)).To(Succeed(), "the server in the kubeconfig does not answer")
			expectKept()
			f.ExpectUsable(ctx, nodes)
		})
}
