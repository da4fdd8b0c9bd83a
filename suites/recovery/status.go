package recovery

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
)

func truthfulStatus(ctx context.Context, lab *harness.Lab) {
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes})
	names := lab.NodeNames(ctx)
	last := names[len(names)-1]
	for _, outage := range []struct{ what, node, command string }{
		{"the kubelet", last, "systemctl stop kubelet"},
		// With the kubelet there, it would be back before status had looked.
		{"the scheduler", names[0], `mv /etc/kubernetes/manifests/kube-scheduler.yaml /tmp/ && while pgrep -x kube-scheduler; do sleep 0.2; done`},
	} {
		harness.Same("the state of a cluster that has just started", tool.Running, lab.Status(ctx).State)
		By("ending " + outage.what + " on " + outage.node)
		lab.Exec(ctx, outage.node, outage.command)
		Expect(lab.Status(ctx).State).NotTo(Equal(tool.Running), "the state without %s", outage.what)
		lab.Start(ctx, tool.StartOptions{})
		lab.ExpectUsable(ctx, nodes)
	}
}
