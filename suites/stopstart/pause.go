package stopstart

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

func pause(ctx context.Context, f *framework.Framework) {
	nodes := f.NodesUpTo(2)
	f.Start(ctx, tool.StartOptions{Nodes: nodes})
	f.LoadWorkload(ctx)
	names := f.NodeNames(ctx)
	pod := f.RunPod(ctx, "kept", names[nodes-1], nil)
	process := pod.Ask(ctx, "/process")
	// This reads fields of /proc/PID/stat: each process's ID and name and, if asked, its CPU time.
	observe := func(fields string) (lines []string) {
		for _, node := range names {
			lines = append(lines, f.Exec(ctx, node, `for pid in $(pgrep -x 'kube.*|etcd|coredns|containerd|echo'); do cut -d' ' -f`+fields+` /proc/$pid/stat; done`))
		}
		return lines
	}
	const identity, times = "1,2", "1,2,14,15"
	before, busy := observe(identity), observe(times)
	Eventually(ctx, observe).WithArguments(times).WithTimeout(f.Timeouts.Propagation).ShouldNot(Equal(busy), "a running cluster is seen to use CPU")

	By("pausing for longer than a node may stay silent")
	framework.Must(f.Tool.Pause(ctx))
	framework.Same("the state", tool.Paused, f.Status(ctx).State)
	Consistently(ctx, observe).WithArguments(times).WithTimeout(time.Minute).WithPolling(f.Timeouts.Quiet).Should(Equal(observe(times)), "CPU time while paused")

	By("unpausing")
	framework.Must(f.Tool.Unpause(ctx))
	framework.Same("the state", tool.Running, f.Status(ctx).State)
	framework.Same("the pod's process", process, pod.Ask(ctx, "/process"))
	framework.Same("the nodes' processes", before, observe(identity))
	f.ExpectUsable(ctx, nodes)

	By("stopping a paused cluster")
	framework.Must(f.Tool.Pause(ctx))
	f.Restart(ctx)
	f.ExpectUsable(ctx, nodes)
}
