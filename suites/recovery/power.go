package recovery

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/faults"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
)

func powerLoss(ctx context.Context, f *framework.Framework) {
	nodes := f.NodesUpTo(2)
	f.Start(ctx, tool.StartOptions{Nodes: nodes})
	names, boots := f.NodeNames(ctx), f.Boots(ctx)
	var plugs []faults.Plug
	for _, node := range names {
		plug, err := faults.FindPlug(ctx, f.Tool, f.Features, node)
		framework.Must(err)
		plugs = append(plugs, plug)
	}
	var ledger probe.Ledger
	stopWriting := ledger.KeepWriting(ctx, f.Sandbox, f.Timeouts.Poll/10, f.Timeouts.Request)
	defer stopWriting()
	Eventually(ctx, ledger.Len).WithTimeout(f.Timeouts.Workload).Should(BeNumerically(">=", 20), "acknowledged writes")
	// Last, so that the image has had no time to reach the disk by itself.
	f.LoadWorkload(ctx)

	By("cutting the power in the middle of the writes")
	const unsynced = "/var/lib/kubelet/conformance-unsynced"
	plugs[0] = plugs[0].After("echo written >" + unsynced)
	var group errgroup.Group
	for _, plug := range plugs {
		group.Go(func() error { return plug.Pull(ctx, f.Timeouts.Workload) })
	}
	framework.Must(group.Wait())
	stopWriting()
	for _, helper := range faults.Helpers(f.Sandbox) {
		_ = helper.Kill() // It may have ended with its node.
	}

	f.Start(ctx, tool.StartOptions{})
	f.ExpectRebooted(ctx, boots)
	framework.Must(ledger.Kept(ctx, f.API))
	if f.Exec(ctx, names[0], "cat "+unsynced+" 2>/dev/null || true") == "" {
		By("the cut has lost a file that was not synced")
	}
	// With no second load, since the first was acknowledged too.
	framework.Must(probe.Usable(ctx, f.API, nodes, f.Timeouts.Workload))
}
