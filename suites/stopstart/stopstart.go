// Package stopstart checks that a cluster is the same cluster after a stop and a start.
package stopstart

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	restart := []tool.Feature{tool.Restart}
	return []framework.Promise{{
		ID: "stopstart/data", Level: reports.Core, Needs: restart, Check: data, Length: 2,
		Text: "Over three stop and start cycles, API objects keep their UIDs, files on the node survive, and a workload serves again.",
	}, {
		ID: "stopstart/ssh", Level: reports.Core, Needs: []tool.Feature{tool.Restart, tool.SSH, tool.MultiNode}, Check: sshKeys, Length: 2,
		Text: "After each restart the same client key logs in to each node, and each presents the same host key.",
	}, {
		ID: "stopstart/stopped", Level: reports.Core, Needs: restart, Check: stopped,
		Text: "After stop, status says so and the API does not answer. A second stop succeeds.",
	}, {
		ID: "stopstart/settings", Level: reports.Core, Check: settings, Length: 2,
		Needs: []tool.Feature{tool.Restart, tool.ExtraConfig, tool.IngressAddon},
		Text:  "A plain start keeps the version, sizes, nodes, options and addons.",
	}, {
		ID: "stopstart/usable", Level: reports.Extended, Check: usable,
		Text: "The moment start returns, first or later, a new pod runs, and its first DNS lookup and Service request succeed.",
	}, {
		ID: "stopstart/noop", Level: reports.Extended, Needs: restart, Check: noop,
		Text: "Start on a healthy running cluster restarts no container.",
	}, {
		ID: "stopstart/pause", Level: reports.Extended, Needs: []tool.Feature{tool.Pausing, tool.Restart}, Check: pause,
		Text: "A paused cluster uses no CPU and resumes with its processes intact.",
	}, {
		ID: "stopstart/graceful", Level: reports.Core, Check: graceful,
		Needs: []tool.Feature{tool.Restart},
		Text:  "At stop, a pod gets its preStop hook, its image's stop signal and its own grace period, while the API, DNS and Services work. A pod without a controller comes back.",
	}, {
		ID: "stopstart/graceful-restarts", Level: reports.Extended, Check: gracefulRestarts, Length: 2,
		Needs: []tool.Feature{tool.Restart, tool.MultiNode, tool.NodeCommands},
		Text:  "Pods end as gracefully when one node stops, a snapshot is saved or a change restarts their node. Sidecars, and the pods behind a Service, outlast those that need them.",
	}, {
		ID: "stopstart/grace-period", Level: reports.Extended, Check: gracePeriod,
		Needs: []tool.Feature{tool.Restart, extras.OwnCommands},
		Text:  "A stop names the pods that it waits for, keeps DNS up through a long wait, and can be told to wait less.",
	}}
}

func data(ctx context.Context, f *framework.Framework) {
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

		f.Restart(ctx)

		By(fmt.Sprint("comparing the data after restart ", cycle))
		expectKept()
		framework.Same("the objects' UIDs", objects, f.Objects(ctx, f.Namespace(ctx)))
		framework.Same("the file on the node", written, strings.Fields(f.Exec(ctx, node, "cat "+journal)))
		f.ExpectServing(ctx, "web", 1)
	}
}

func stopped(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{})
	ask := func() error {
		ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
		defer cancel()
		return f.API.CoreV1().RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	}
	framework.Same("the state before stop", tool.Running, f.Status(ctx).State)
	framework.Must(ask())

	for range 2 {
		f.Stop(ctx)
		framework.Same("the state after stop", tool.Stopped, f.Status(ctx).State)
		Expect(ask()).To(HaveOccurred(), "the API still answers")
	}
}

func noop(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{})
	f.Serve(ctx, 1, "web")
	node := f.NodeNames(ctx)[0]
	containers := func() []string { return strings.Fields(f.Exec(ctx, node, "crictl ps --quiet")) }
	before, boot := containers(), f.Boot(ctx, node)
	Expect(before).NotTo(BeEmpty())

	f.Start(ctx, tool.StartOptions{})

	// This watches for a while, because a kubelet acts on a rewritten file after the tool has returned.
	Consistently(ctx, containers).WithTimeout(f.Timeouts.Quiet).Should(ContainElements(before), "a container was restarted")
	framework.Same("the node's boot and its kubelet", boot, f.Boot(ctx, node))
}
