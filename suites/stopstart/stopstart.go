// Package stopstart checks that a cluster is the same cluster after a stop and a start.
package stopstart

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Specs declares the promises of this family.
func Specs(f *framework.Framework) {
	Describe("Stop and start", promise.Profile("restart"), func() {
		data(f)
		sshKeys(f)
		stopped(f)
		settings(f)
		usable(f)
		noop(f)
		pause(f)
		graceful(f)
		gracefulRestarts(f)
		gracePeriod(f)
	})
}

func data(f *framework.Framework) {
	It("stopstart/data: Over three stop and start cycles, API objects keep their UIDs, files on the node survive, and a workload serves again.",
		f.Promise(promise.Core(), promise.Needs(tool.Restart), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.Serve(ctx, 1, "web")
			node := f.NodeNames(ctx)[0]

			// Some tools' nodes keep only a few directories, and this is one that all must keep.
			const journal = "/var/lib/kubelet/conformance-journal"
			var written []string
			for cycle := 1; cycle <= 3; cycle++ {
				// Each cycle writes new data just before the stop.
				written = append(written, fmt.Sprint("cycle-", cycle))
				f.Exec(ctx, node, fmt.Sprintf("echo cycle-%d >>%s", cycle, journal))
				expectKept := f.Remember(ctx)
				objects := f.Objects(ctx, f.Namespace(ctx))

				f.Restart(ctx, expectKept)

				By(fmt.Sprint("comparing the data after restart ", cycle))
				framework.Same("the objects' UIDs", objects, f.Objects(ctx, f.Namespace(ctx)))
				framework.Same("the file on the node", written, strings.Fields(f.Exec(ctx, node, "cat "+journal)))
				f.ExpectServing(ctx, "web", 1)
			}
		})
}

func stopped(f *framework.Framework) {
	It("stopstart/stopped: Once stop has returned, status says so, the API does not answer, and no pod runs on any node. A second stop succeeds.",
		f.Promise(promise.Core(), promise.Needs(tool.Restart)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: f.NodesUpTo(2)})
			framework.Same("the state before stop", tool.Running, f.Status(ctx).State)
			f.LoadWorkload(ctx)
			var pods []framework.Heartbeat
			for _, node := range f.NodeNames(ctx) {
				pods = append(pods, f.RunHeartbeat(ctx, node))
			}
			before := f.Running(ctx)
			expectStopped := func() {
				GinkgoHelper()
				framework.Same("the state after stop", tool.Stopped, f.Status(ctx).State)
				Expect(f.AskAPI(ctx)).NotTo(Succeed(), "the API still answers after stop")
			}

			f.Stop(ctx)
			stopped := time.Now()
			expectStopped()
			f.StayStopped(ctx)
			f.Stop(ctx)
			expectStopped()

			f.Start(ctx, tool.StartOptions{})
			for _, pod := range pods {
				pod.ExpectEndedBy(ctx, stopped)
			}
			f.ExpectRestarted(ctx, before)
		})
}

func noop(f *framework.Framework) {
	It("stopstart/noop: Start on a healthy running cluster restarts no component and no pod.",
		f.Promise(promise.Needs(tool.Restart)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.Serve(ctx, 1, "web")
			node := f.NodeNames(ctx)[0]
			processes := func() []string { return f.ProcessIDs(ctx, node, framework.Components) }
			before, running := processes(), f.Running(ctx)
			Expect(before).NotTo(BeEmpty())

			f.Start(ctx, tool.StartOptions{})

			// This watches for a while, because a kubelet acts on a rewritten file after the tool has returned.
			Consistently(ctx, processes).WithTimeout(f.Timeouts.Quiet).Should(ContainElements(before), "a process was restarted")
			f.ExpectUndisturbed(ctx, running)
		})
}
