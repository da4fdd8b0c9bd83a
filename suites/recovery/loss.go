package recovery

import (
	"context"
	"crypto/rand"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/suites/harness"
)

func lostData(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	expectKept, node := lab.Remember(ctx), lab.NodeNames(ctx)[0]
	advice := ContainSubstring("delete")
	if lab.Has(tool.Snapshots) {
		harness.Must(lab.Tool.Snapshot(ctx, tool.Save, "last-good"))
		advice = And(advice, ContainSubstring("last-good"))
	}

	By("taking the data of etcd")
	lab.Exec(ctx, node, shell.Join("rm", "-r", lab.Process(ctx, node, "etcd").Last("data-dir")+"/member"))
	lab.Stop(ctx)
	// The node's own boot may start an empty etcd, which the next start must not take for the old one.
	for range 2 {
		Expect(harness.Refusal("starting a cluster that has lost its data", lab.Tool.Start(ctx, tool.StartOptions{}))).To(And(ContainSubstring("lost"), advice))
		Eventually(ctx, func() string { return lab.Exec(ctx, node, "pgrep -x etcd; pgrep -x kubelet || echo none") }).WithTimeout(lab.Timeouts.Workload).
			Should(MatchRegexp(`none|\d\n\d`), "etcd has started, or nothing is there to start it")
	}
	if !lab.Has(tool.Snapshots) || !lab.Has(tool.Storage) {
		return
	}
	harness.Must(lab.Tool.Snapshot(ctx, tool.Restore, "last-good"))
	lab.Connect()
	expectKept()

	By("taking the directory of a volume")
	lab.LoadWorkload(ctx)
	file, pod := "kept-"+rand.Text(), lab.RunPod(ctx, "keeper", node, lab.Claim(ctx, "keeper"))
	pod.Write(ctx, file, "text")
	found := lab.Exec(ctx, node, "find /var /opt /tmp -path /var/lib/kubelet -prune -o -name "+file+" -print 2>/dev/null | head -n 1")
	Expect(found).To(HaveSuffix(file), "the volume's file on the node")
	lab.Exec(ctx, node, shell.Join("rm", "-r", path.Dir(found)))
	Expect(harness.Refusal("starting a cluster that has lost a volume", lab.Tool.Start(ctx, tool.StartOptions{}))).To(ContainSubstring("keeper"))
}
