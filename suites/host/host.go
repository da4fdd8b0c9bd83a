// Package host checks what a tool does to the machine that it runs on.
package host

import (
	"context"
	"errors"
	"maps"
	"runtime"

	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
)

// onLinux enables the checks of processes, mounts and network settings. Elsewhere only files and the kubeconfig are compared.
const onLinux = runtime.GOOS == "linux"

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	return []framework.Promise{{
		ID: "host/residue", Level: reports.Extended, Alone: true, Check: residue,
		Text: "After delete no process, mount, cgroup, network, disk or context of the cluster remains, and nothing else has changed.",
	}, {
		ID: "host/proxy", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.Restart, tool.IngressAddon}, Check: proxy,
		Text: "With proxy variables set and no NO_PROXY, no cluster-internal request reaches the proxy, and image pulls do, even when it listens on the host's loopback.",
	}, {
		ID: "host/network", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost}, Alone: true, Check: network,
		Text: "A VPN route over the cluster's ranges, or a loopback resolver on the host, breaks neither the cluster nor the host.",
	}, {
		ID: "host/offline", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.OfflineSwitch, tool.Restart}, Alone: true, Check: offline,
		Text: "A pod reaches an outside server by address and by name, and neither it nor its node does while the cluster is offline.",
	}, {
		ID: "host/kubeconfig", Level: reports.Extended, Needs: []tool.Feature{tool.Restart}, Check: kubeconfig,
		Text: "KUBECONFIG is read as kubectl reads it. Other entries, the user's edits, links and modes survive; a file that does not parse is left alone and named.",
	}, {
		ID: "host/concurrent", Level: reports.Extended, Needs: []tool.Feature{tool.Restart, tool.ExtraConfig}, Check: concurrent,
		Text: "Commands on different clusters run at once; on the same cluster they wait their turn or say who holds it.",
	}, {
		ID: "host/paths", Level: reports.Extended, Check: paths,
		Text: "Everything works from directories with spaces, punctuation, non-ASCII letters and long paths.",
	}, {
		ID: "host/names", Level: reports.Extended, Needs: []tool.Feature{tool.MultiNode, tool.SideBySide}, Check: names,
		Text: "A cluster name either works throughout, colliding with no other cluster, or is refused before anything is made.",
	}, {
		ID: "host/private", Level: reports.Extended, Check: private,
		Text: "Other users cannot read the cluster's keys, its processes on the host listen only on the loopback, and no join token stays valid.",
	}, {
		ID: "host/sizes", Level: reports.Extended, Check: sizes, Length: 2,
		Needs: []tool.Feature{tool.Sizes, tool.Restart},
		Text:  "A node offers the scheduler its own size and not the host's, also after a change. A pod whose CPU limit is above that size runs, and shrinking a node fails no pod.",
	}, {
		ID: "host/slowdown", Level: reports.Extended, Check: slowdown,
		Needs: []tool.Feature{extras.OwnCommands},
		Text:  "Longer time limits restart nothing and change nothing on a node.",
	}}
}

func residue(ctx context.Context, f *framework.Framework) {
	seedKubeconfig(f)
	before := readSettings(ctx, f)

	f.Start(ctx, tool.StartOptions{})
	f.Serve(ctx, 1, "web")

	By("finding the cluster on the host")
	running := f.Traces()
	// A search that cannot find a running cluster would find no residue either.
	if onLinux && running.Processes == nil {
		framework.Arrange(errors.New("no process carries the cluster's name, so its residue could not be told"))
	}

	By("deleting the cluster")
	framework.Must(f.Tool.Delete(ctx))
	framework.Same("the state after delete", tool.Absent, f.Status(ctx).State)
	framework.Same("what is left of the cluster", framework.Traces{}, f.Traces())
	after := readSettings(ctx, f)
	// The kernel adds settings when it loads a module, such as connection tracking.
	maps.DeleteFunc(after.Kernel, func(path, _ string) bool { _, existed := before.Kernel[path]; return !existed })
	framework.Same("the host's settings and the user's kubeconfig", before, after)
}
