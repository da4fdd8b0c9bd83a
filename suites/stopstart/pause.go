package stopstart

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
)

func pause(ctx context.Context, lab *harness.Lab) {
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes})
	lab.LoadWorkload(ctx)
	names := lab.NodeNames(ctx)
	pod := lab.RunPod(ctx, "kept", names[nodes-1], nil)
	process := pod.Ask(ctx, "/process")
	// Each process's ID and name and, if asked, the CPU time that it has had.
	observe := func(fields string) (lines []string) {
		for _, node := range names {
			lines = append(lines, lab.Exec(ctx, node, `for pid in $(pgrep -x 'kube.*|etcd|coredns|containerd|echo'); do cut -d' ' -f`+fields+` /proc/$pid/stat; done`))
		}
		return lines
	}
	const identity, times = "1,2", "1,2,14,15"
	before, busy := observe(identity), observe(times)
	Eventually(ctx, observe).WithArguments(times).WithTimeout(lab.Timeouts.Propagation).ShouldNot(Equal(busy), "a running cluster is seen to use CPU")

	By("pausing for longer than a node may stay silent")
	harness.Must(lab.Tool.Pause(ctx))
	harness.Same("the state", tool.Paused, lab.Status(ctx).State)
	Consistently(ctx, observe).WithArguments(times).WithTimeout(time.Minute).WithPolling(lab.Timeouts.Quiet).Should(Equal(observe(times)), "CPU time while paused")

	By("unpausing")
	harness.Must(lab.Tool.Unpause(ctx))
	harness.Same("the state", tool.Running, lab.Status(ctx).State)
	harness.Same("the pod's process", process, pod.Ask(ctx, "/process"))
	harness.Same("the nodes' processes", before, observe(identity))
	lab.ExpectUsable(ctx, nodes)

	By("stopping a paused cluster")
	harness.Must(lab.Tool.Pause(ctx))
	lab.Restart(ctx)
	lab.ExpectUsable(ctx, nodes)
}
