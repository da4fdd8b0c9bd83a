// Package versions checks that a cluster outlives the versions that it was made with.
package versions

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/othertools"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Specs declares the promises of this family.
func Specs(f *framework.Framework) {
	Describe("Versions", promise.Profile("versions"), func() {
		upgrade(f)
		oldState(f)
	})
}

// serveReleases serves a mirror of the upstream Kubernetes downloads on the loopback, and returns its URL.
func serveReleases(ctx context.Context) (url string) {
	cache, err := userdirs.Cache()
	framework.Arrange(err)
	files, err := othertools.Releases(ctx, cache, progress.New(GinkgoWriter, 0))
	framework.Arrange(err)
	server := othertools.ServeReleases(files)
	DeferCleanup(server.Close)
	return server.URL
}

// expectVersion checks the version of the running components, not what the tool has stored.
func expectVersion(ctx context.Context, f *framework.Framework, nodes int, version string) {
	GinkgoHelper()
	server, err := f.API.Discovery().ServerVersion()
	framework.Must(err)
	framework.Same("the API server's version", version, server.GitVersion)
	for _, node := range f.ReadyNodes(ctx, nodes) {
		framework.Same("the version of the kubelet on "+node.Name, version, node.Status.NodeInfo.KubeletVersion)
		for _, process := range f.Processes(ctx, node.Name, "kube-controller|kube-scheduler|kube-proxy") {
			Expect(f.Exec(ctx, node.Name, "/proc/"+process.PID+"/exe --version")).To(HaveSuffix(version), "the version of %s on %s", process.Name, node.Name)
		}
	}
	if f.Has(extras.OwnCommands) {
		out, _ := f.Command(ctx, "kubectl", "--", "version", "--client")
		Expect(out).To(HavePrefix("Client Version: "+version), "the tool's kubectl")
	}
	f.ExpectUsable(ctx, nodes)
}

func upgrade(f *framework.Framework) {
	It("versions/upgrade: The Kubernetes version changes only on request, one minor at a time, keeping data; a downgrade is refused.",
		f.Promise(promise.Needs(tool.Versions, tool.Restart, tool.Releases), promise.Length(2), promise.OtherVersions()),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes, KubernetesVersion: othertools.OlderRelease, BinaryMirror: serveReleases(ctx)})
			expectKept := f.Remember(ctx)
			f.Restart(ctx)
			refuse := func(version, current string) {
				By("asking for " + version)
				Expect(f.Tool.Start(ctx, tool.StartOptions{KubernetesVersion: version})).
					To(MatchError(MatchRegexp(`\n.*%s`, current[1:])), "the refusal must name the present version")
				expectVersion(ctx, f, nodes, current)
			}
			refuse("v1.35.0", othertools.OlderRelease)
			f.Start(ctx, tool.StartOptions{KubernetesVersion: othertools.NewerRelease})
			expectKept()
			refuse(othertools.OlderRelease, othertools.NewerRelease)
			if f.Has(tool.NodeCommands) {
				By("adding a node")
				framework.Must(f.Tool.AddNode(ctx))
				expectVersion(ctx, f, nodes+1, othertools.NewerRelease)
			}
		})
}

func oldState(f *framework.Framework) {
	It("versions/old-state: A cluster made by the previous release of the tool starts under this one, keeps its volumes and snapshots, and stops gracefully.",
		f.Promise(promise.Needs(extras.PreviousRelease), promise.Uses(tool.IngressAddon), promise.Length(2), promise.OtherVersions()),
		func(ctx context.Context) {
			const flag, value = "max-requests-inflight", "321"
			current, nodes := f.Tool, f.NodesUpTo(2)
			By("making a cluster with the previous release")
			f.Tool = current.(extras.Successor).Previous()
			f.Start(ctx, tool.StartOptions{Nodes: nodes, Ingress: true, ExtraConfig: []string{"apiserver." + flag + "=" + value}})
			f.LoadWorkload(ctx)
			f.Deploy(ctx, "mesh")
			expectKept, before := f.Remember(ctx), f.ReadyNodes(ctx, nodes)

			last := f.NodeNames(ctx)[nodes-1]
			keeper := f.RunPod(ctx, "keeper", last, f.Claim(ctx, "keeper"))
			if f.Has(tool.Snapshots) {
				keeper.Write(ctx, "file", "in the snapshot")
				framework.Must(f.Tool.Snapshot(ctx, tool.Save, "old"))
			}
			keeper.Write(ctx, "file", "after the snapshot")
			f.LoadFlusher(ctx)
			flusher := f.RunFlusher(ctx, "flusher", last, 12*time.Second, nil)

			f.Tool = current
			// The cluster is started first while it runs, with the previous release's host processes, and then after a stop.
			for _, start := range []func(){func() { f.Start(ctx, tool.StartOptions{}) }, func() { f.Restart(ctx) }} {
				start()
				expectKept()
				for i, node := range f.ReadyNodes(ctx, nodes) {
					framework.Same("the node "+node.Name, before[i].UID, node.UID)
					framework.Same("its Kubernetes", before[i].Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.KubeletVersion)
				}
				status := f.Status(ctx)
				framework.Same("the option", value, f.CommandLine(ctx, status.Nodes[0].Name, "kube-apiserver").Last(flag))
				f.ExpectAnswer(ctx, status.IngressHTTP, "404")
				f.ExpectServing(ctx, "mesh", nodes)
				framework.Same("the volume's file", "after the snapshot", keeper.Read(ctx, "file"))
			}
			flusher.ExpectEndedGracefully(ctx)
			if f.Has(tool.Snapshots) {
				By("restoring the previous release's snapshot")
				framework.Must(f.Tool.Snapshot(ctx, tool.Restore, "old"))
				f.Connect()
				expectKept()
				framework.Same("the volume's file", "in the snapshot", keeper.Read(ctx, "file"))
			}
		})
}
