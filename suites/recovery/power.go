package recovery

import (
	"context"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/faults"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/promise"
)

func powerLoss(f *framework.Framework) {
	It("recovery/power-loss: After every process of the cluster is killed without warning, one start restores it with every acknowledged write.",
		f.Promise(promise.Needs(tool.Restart, tool.PowerCut)),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})
			f.LoadFlusher(ctx)
			names := f.NodeNames(ctx)
			control := f.RunFlusher(ctx, "control", names[0], 0, nil)
			running := f.Running(ctx)
			var switches []faults.PowerSwitch
			for _, node := range names {
				powerSwitch, err := faults.FindPowerSwitch(ctx, f.Tool, f.Features, node)
				framework.Must(err)
				switches = append(switches, powerSwitch)
			}
			var ledger probe.Ledger
			stopWriting := ledger.KeepWriting(ctx, f.Sandbox, f.Timeouts.Poll/10, f.Timeouts.Request)
			defer stopWriting()
			Eventually(ctx, ledger.Len).WithTimeout(f.Timeouts.Workload).Should(BeNumerically(">=", 20), "acknowledged writes")
			// The image is loaded last, so that the kernel has had no time to flush it to disk.
			f.LoadWorkload(ctx)

			By("cutting the power in the middle of the writes")
			const unsynced = "/var/lib/kubelet/conformance-unsynced"
			switches[0] = switches[0].After("echo written >" + unsynced)
			var group errgroup.Group
			for _, powerSwitch := range switches {
				group.Go(func() error { return powerSwitch.Cut(ctx, f.Timeouts.Workload) })
			}
			framework.Must(group.Wait())
			stopWriting()
			for _, process := range faults.HostProcesses(f.Sandbox) {
				_ = process.Kill() // It may have ended with its node.
			}

			f.Start(ctx, tool.StartOptions{})
			// If the nodes had shut down in good order, the spec would show nothing.
			if ended := strings.Join(control.TakeJournal(ctx), ", "); ended != "" {
				framework.Arrange(errors.New("the power cut was not sudden: " + ended))
			}
			// A node that shares the host's kernel keeps its page cache.
			if f.Has(tool.OwnClock) && f.Exec(ctx, names[0], "cat "+unsynced+" 2>/dev/null || true") != "" {
				framework.Arrange(errors.New("the power cut did not lose a file that was never synced"))
			}
			framework.Must(ledger.Kept(ctx, f.API))
			f.ExpectRestarted(ctx, running)
			// The image is not loaded again, because the tool acknowledged the first load too.
			framework.Must(probe.Usable(ctx, f.API, nodes, f.Timeouts.Workload))
		})
}
