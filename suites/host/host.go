// Package host checks what a tool does to the machine that it runs on.
package host

import (
	"context"
	"errors"
	"maps"

	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/tool"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "host/residue", Level: reports.Extended, Alone: true, Check: residue,
		Text: "After delete no process, mount, cgroup, network, disk or context of the cluster remains, and nothing else has changed.",
	}, {
		ID: "host/proxy", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.Restart, tool.IngressAddon}, Check: proxy,
		Text: "With proxy variables set and no NO_PROXY, no cluster-internal request reaches the proxy, and image pulls do, even when it listens on the host's loopback.",
	}, {
		ID: "host/network", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost}, Alone: true, Check: network,
		Text: "A VPN route over the cluster's ranges, or a loopback resolver on the host, breaks neither the cluster nor the host.",
	}, {
		ID: "host/offline", Level: reports.Extended, Needs: []tool.Feature{tool.TestHost, tool.OfflineSwitch}, Alone: true, Check: offline,
		Text: "A pod reaches an outside server by address and by name, and neither it nor its node does while the cluster is offline.",
	}}
}

func residue(ctx context.Context, lab *harness.Lab) {
	seedKubeconfig(lab)
	before := readSettings(ctx, lab)

	lab.Start(ctx, tool.StartOptions{})
	serveWeb(ctx, lab, 1)

	By("finding the cluster on the host")
	running := findTraces(lab)
	// A search that cannot find a running cluster would find no residue either.
	if onLinux && running.Processes == nil {
		harness.Arrange(errors.New("no process carries the cluster's name, so its residue could not be told"))
	}

	By("deleting the cluster")
	harness.Must(lab.Tool.Delete(ctx))
	harness.Same("the state after delete", tool.Absent, lab.Status(ctx).State)
	harness.Same("what is left of the cluster", traces{}, findTraces(lab))
	after := readSettings(ctx, lab)
	// The kernel adds settings when it loads a module, such as connection tracking.
	maps.DeleteFunc(after.Kernel, func(path, _ string) bool { _, existed := before.Kernel[path]; return !existed })
	harness.Same("the host's settings and the user's kubeconfig", before, after)
}
