// Package versions checks that a cluster outlives the versions that it was made with.
package versions

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/progress"
	"github.com/drydock/drydock/internal/base/userdirs"
	"github.com/drydock/drydock/internal/fixtures/peers"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/extras"
	"github.com/drydock/drydock/internal/suites/harness"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "versions/upgrade", Level: reports.Extended, Needs: []tool.Feature{tool.Versions, tool.Restart, tool.Releases}, Check: upgrade, Length: 2, OtherVersions: true,
		Text: "The Kubernetes version changes only on request, one minor at a time, keeping data; a downgrade is refused.",
	}, {
		ID: "versions/old-state", Level: reports.Extended, Needs: []tool.Feature{extras.PreviousRelease}, Uses: []tool.Feature{tool.IngressAddon}, Check: oldState, Length: 2, OtherVersions: true,
		Text: "A cluster made by the previous release of the tool starts under this one, keeps its volumes and snapshots, and stops gracefully.",
	}}
}

// serveReleases is a mirror of the official downloads, on the loopback.
func serveReleases(ctx context.Context) (url string) {
	cache, err := userdirs.Cache()
	harness.Arrange(err)
	files, err := peers.Releases(ctx, cache, progress.New(GinkgoWriter, 0))
	harness.Arrange(err)
	server := peers.ServeReleases(files)
	DeferCleanup(server.Close)
	return server.URL
}

// expectVersion asks the running programs, not what the tool has stored.
func expectVersion(ctx context.Context, lab *harness.Lab, nodes int, version string) {
	GinkgoHelper()
	server, err := lab.API.Discovery().ServerVersion()
	harness.Must(err)
	harness.Same("the API server's version", version, server.GitVersion)
	for _, node := range lab.ReadyNodes(ctx, nodes) {
		harness.Same("the version of the kubelet on "+node.Name, version, node.Status.NodeInfo.KubeletVersion)
		versions := lab.Exec(ctx, node.Name, `for pid in $(pgrep -x 'kube-(controller|scheduler|proxy)'); do /proc/$pid/exe --version; done`)
		Expect(strings.Split(versions, "\n")).To(harness.Each(HaveSuffix(version)), "the other components on %s", node.Name)
	}
	if lab.Has(extras.OwnCommands) {
		out, _ := lab.Command(ctx, "kubectl", "--", "version", "--client")
		Expect(out).To(HavePrefix("Client Version: "+version), "the tool's kubectl")
	}
	lab.ExpectUsable(ctx, nodes)
}

func upgrade(ctx context.Context, lab *harness.Lab) {
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes, KubernetesVersion: peers.OlderRelease, BinaryMirror: serveReleases(ctx)})
	expectKept := lab.Remember(ctx)
	lab.Restart(ctx)
	refuse := func(version, current string) {
		By("asking for " + version)
		Expect(lab.Tool.Start(ctx, tool.StartOptions{KubernetesVersion: version})).
			To(MatchError(MatchRegexp(`\n.*%s`, current[1:])), "the refusal must name the present version")
		expectVersion(ctx, lab, nodes, current)
	}
	refuse("v1.35.0", peers.OlderRelease)
	lab.Start(ctx, tool.StartOptions{KubernetesVersion: peers.NewerRelease})
	expectKept()
	refuse(peers.OlderRelease, peers.NewerRelease)
	if lab.Has(tool.NodeCommands) {
		By("adding a node")
		harness.Must(lab.Tool.AddNode(ctx))
		expectVersion(ctx, lab, nodes+1, peers.NewerRelease)
	}
}

func oldState(ctx context.Context, lab *harness.Lab) {
	const flag, value = "max-requests-inflight", "321"
	current, nodes := lab.Tool, lab.NodesUpTo(2)
	By("making a cluster with the previous release")
	lab.Tool = current.(extras.Successor).Previous()
	lab.Start(ctx, tool.StartOptions{Nodes: nodes, Ingress: true, ExtraConfig: []string{"apiserver." + flag + "=" + value}})
	lab.LoadWorkload(ctx)
	lab.Deploy(ctx, "mesh")
	expectKept, before := lab.Remember(ctx), lab.ReadyNodes(ctx, nodes)

	last := lab.NodeNames(ctx)[nodes-1]
	keeper := lab.RunPod(ctx, "keeper", last, lab.Claim(ctx, "keeper"))
	if lab.Has(tool.Snapshots) {
		keeper.Write(ctx, "file", "in the snapshot")
		harness.Must(lab.Tool.Snapshot(ctx, tool.Save, "old"))
	}
	keeper.Write(ctx, "file", "after the snapshot")
	lab.LoadFlusher(ctx)
	flusher := lab.RunFlusher(ctx, "flusher", last, 12*time.Second, nil)

	lab.Tool = current
	// First as it runs, with the old release's helpers, and then from a stop.
	for _, start := range []func(context.Context){func(ctx context.Context) { lab.Start(ctx, tool.StartOptions{}) }, lab.Restart} {
		start(ctx)
		expectKept()
		for i, node := range lab.ReadyNodes(ctx, nodes) {
			harness.Same("the node "+node.Name, before[i].UID, node.UID)
			harness.Same("its Kubernetes", before[i].Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.KubeletVersion)
		}
		status := lab.Status(ctx)
		harness.Same("the option", value, lab.Process(ctx, status.Nodes[0].Name, "kube-apiserver").Last(flag))
		lab.ExpectAnswer(ctx, status.IngressHTTP, "404")
		lab.ExpectServing(ctx, "mesh", nodes)
		harness.Same("the volume's file", "after the snapshot", keeper.Read(ctx, "file"))
	}
	flusher.ExpectEndedGracefully(ctx)
	if lab.Has(tool.Snapshots) {
		By("restoring the previous release's snapshot")
		harness.Must(lab.Tool.Snapshot(ctx, tool.Restore, "old"))
		lab.Connect()
		expectKept()
		harness.Same("the volume's file", "in the snapshot", keeper.Read(ctx, "file"))
	}
}
