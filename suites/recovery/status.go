package recovery

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func truthfulStatus(f *framework.Framework) {
	It("recovery/status: While a kubelet or the scheduler is down, status does not say Running, and one start brings it back.",
		f.Promise(promise.Needs(tool.Restart, tool.Kubeadm)),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})
			names := f.NodeNames(ctx)
			last := names[len(names)-1]
			for _, outage := range []struct{ what, node, command string }{
				{"the kubelet", last, "systemctl stop kubelet"},
				// The manifest is moved because the kubelet would restart a killed scheduler before status could notice.
				{"the scheduler", names[0], `mv /etc/kubernetes/manifests/kube-scheduler.yaml /tmp/ && while pgrep -x kube-scheduler; do sleep 0.2; done`},
			} {
				framework.Same("the state of a cluster that has just started", tool.Running, f.Status(ctx).State)
				By("ending " + outage.what + " on " + outage.node)
				f.Exec(ctx, outage.node, outage.command)
				Expect(f.Status(ctx).State).NotTo(Equal(tool.Running), "the state without %s", outage.what)
				f.Start(ctx, tool.StartOptions{})
				f.ExpectUsable(ctx, nodes)
			}
		})
}
