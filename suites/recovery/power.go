package recovery

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/mishap"
	"github.com/drydock/drydock/internal/suites/witness"
)

func powerLoss(ctx context.Context, lab *harness.Lab) {
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes})
	names, boots := lab.NodeNames(ctx), lab.Boots(ctx)
	var plugs []mishap.Plug
	for _, node := range names {
		plug, err := mishap.FindPlug(ctx, lab.Tool, lab.Features, node)
		harness.Must(err)
		plugs = append(plugs, plug)
	}
	var ledger witness.Ledger
	stopWriting := ledger.KeepWriting(ctx, lab.Sandbox, lab.Timeouts.Poll/10, lab.Timeouts.Request)
	defer stopWriting()
	Eventually(ctx, ledger.Len).WithTimeout(lab.Timeouts.Workload).Should(BeNumerically(">=", 20), "acknowledged writes")
	// Last, so that the image has had no time to reach the disk by itself.
	lab.LoadWorkload(ctx)

	By("cutting the power in the middle of the writes")
	const unsynced = "/var/lib/kubelet/conformance-unsynced"
	plugs[0] = plugs[0].After("echo written >" + unsynced)
	var group errgroup.Group
	for _, plug := range plugs {
		group.Go(func() error { return plug.Pull(ctx, lab.Timeouts.Workload) })
	}
	harness.Must(group.Wait())
	stopWriting()
	for _, helper := range mishap.Helpers(lab.Sandbox) {
		_ = helper.Kill() // It may have ended with its node.
	}

	lab.Start(ctx, tool.StartOptions{})
	lab.ExpectRebooted(ctx, boots)
	harness.Must(ledger.Kept(ctx, lab.API))
	if lab.Exec(ctx, names[0], "cat "+unsynced+" 2>/dev/null || true") == "" {
		By("the cut has lost a file that was not synced")
	}
	// With no second load, since the first was acknowledged too.
	harness.Must(witness.Usable(ctx, lab.API, nodes, lab.Timeouts.Workload))
}
