package recovery

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func engine(f *framework.Framework) {
	It("recovery/engine: After the container engine restarts, the cluster comes back by itself, and it starts after its network was pruned.",
		f.Promise(promise.Needs(tool.TestHost, tool.DockerDaemon, tool.Restart), promise.Alone()),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})
			f.Serve(ctx, nodes, "web")
			expectKept, before := f.Remember(ctx), f.ReadyNodes(ctx, nodes)

			By("restarting Docker, and calling no command of the tool")
			f.OnHost(ctx, "systemctl restart docker")
			for _, node := range before {
				Eventually(ctx, func() (string, error) {
					now, err := f.API.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
					return now.Status.NodeInfo.BootID, err
				}).WithTimeout(2*f.Timeouts.Workload).ShouldNot(Equal(node.Status.NodeInfo.BootID), "the boot ID of %s", node.Name)
			}
			f.ExpectServing(ctx, "web", nodes)
			expectKept()

			By("pruning the stopped cluster's network")
			f.Stop(ctx)
			f.OnHost(ctx, "docker network prune --force")
			f.Start(ctx, tool.StartOptions{})
			f.ExpectServing(ctx, "web", nodes)
			expectKept()
		})
}
