package recovery

import (
	"context"
	"crypto/rand"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func lostData(f *framework.Framework) {
	It("recovery/lost-data: When a claim or the only control plane has lost its data, start fails and says so, and never passes an empty cluster off as the old one.",
		f.Promise(promise.Needs(tool.Restart, tool.Kubeadm), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			expectKept, node := f.Remember(ctx), f.NodeNames(ctx)[0]
			advice := ContainSubstring("delete")
			if f.Has(tool.Snapshots) {
				framework.Must(f.Tool.Snapshot(ctx, tool.Save, "last-good"))
				advice = And(advice, ContainSubstring("last-good"))
			}

			By("removing the data of etcd")
			f.Exec(ctx, node, shell.Join("rm", "-r", f.CommandLine(ctx, node, "etcd").Last("data-dir")+"/member"))
			f.Stop(ctx)
			// The node's own boot may start an empty etcd, which the next start must not take for the old one.
			for range 2 {
				Expect(framework.Refusal("starting a cluster that has lost its data", f.Tool.Start(ctx, tool.StartOptions{}))).To(And(ContainSubstring("lost"), advice))
				Eventually(ctx, func() string { return f.Exec(ctx, node, "pgrep -x etcd; pgrep -x kubelet || echo none") }).WithTimeout(f.Timeouts.Workload).
					Should(MatchRegexp(`none|\d\n\d`), "etcd has started, or nothing is there to start it")
			}
			if !f.Has(tool.Snapshots) || !f.Has(tool.Storage) {
				return
			}
			framework.Must(f.Tool.Snapshot(ctx, tool.Restore, "last-good"))
			f.Connect()
			expectKept()

			By("removing the directory of a volume")
			f.LoadWorkload(ctx)
			file, pod := "kept-"+rand.Text(), f.RunPod(ctx, "keeper", node, f.Claim(ctx, "keeper"))
			pod.Write(ctx, file, "text")
			found := f.Exec(ctx, node, "find /var /opt /tmp -path /var/lib/kubelet -prune -o -name "+file+" -print 2>/dev/null | head -n 1")
			Expect(found).To(HaveSuffix(file), "the volume's file on the node")
			f.Exec(ctx, node, shell.Join("rm", "-r", path.Dir(found)))
			Expect(framework.Refusal("starting a cluster that has lost a volume", f.Tool.Start(ctx, tool.StartOptions{}))).To(ContainSubstring("keeper"))
		})
}
