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
	"github.com/drydock/drydock/internal/suites/harness"
)

func address(ctx context.Context, lab *harness.Lab) {
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes})
	expectKept, first := lab.Remember(ctx), harness.Address(lab.ReadyNodes(ctx, nodes)[0])
	server, err := url.Parse(lab.Config.Host)
	harness.Must(err)
	former := []string{server.Host}
	for _, node := range lab.Status(ctx).Nodes {
		former = append(former, node.SSHAddress)
	}
	lab.Stop(ctx)

	taken := 0
	for _, address := range former {
		if port, err := netip.ParseAddrPort(address); err == nil && port.Addr().IsLoopback() {
			By("taking " + address)
			// If this fails, another program has it, which is as good.
			if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
				DeferCleanup(listener.Close)
			}
			taken++
		}
	}
	if lab.Has(tool.DockerDaemon) && lab.Has(tool.TestHost) {
		subnet := netip.PrefixFrom(netip.MustParseAddr(first), 24).Masked().String()
		By("giving " + subnet + " to another network")
		lab.OnHost(ctx, `docker network prune --force; docker network create --subnet="$1" squatter`, subnet)
		DeferCleanup(func(ctx context.Context) { lab.OnHost(ctx, "docker network rm squatter") })
		taken++
	}
	if taken == 0 {
		harness.Arrange(errors.New("the cluster has no port or address that the suite could take"))
	}

	lab.Start(ctx, tool.StartOptions{})
	Expect(lab.Config.Insecure).To(BeFalse(), "the kubeconfig skips the check of the certificate")
	Expect(lab.Config.Host).To(HavePrefix("https://"))
	expectKept()
	lab.ExpectUsable(ctx, nodes)
}
