package recovery

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
)

func engine(ctx context.Context, lab *harness.Lab) {
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes})
	lab.Serve(ctx, nodes, "web")
	expectKept, before := lab.Remember(ctx), lab.ReadyNodes(ctx, nodes)

	By("restarting Docker, and calling no command of the tool")
	lab.OnHost(ctx, "systemctl restart docker")
	for _, node := range before {
		Eventually(ctx, func() (string, error) {
			now, err := lab.API.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
			return now.Status.NodeInfo.BootID, err
		}).WithTimeout(2*lab.Timeouts.Workload).ShouldNot(Equal(node.Status.NodeInfo.BootID), "the boot ID of %s", node.Name)
	}
	lab.ExpectServing(ctx, "web", nodes)
	expectKept()

	By("pruning the stopped cluster's network")
	lab.Stop(ctx)
	lab.OnHost(ctx, "docker network prune --force")
	lab.Start(ctx, tool.StartOptions{})
	lab.ExpectServing(ctx, "web", nodes)
	expectKept()
}
