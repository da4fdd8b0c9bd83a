package recovery

import (
	"context"
	"errors"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
)

func diskFull(ctx context.Context, base *harness.Lab) {
	lab := base.Sibling(base.Sandbox.Cluster, "small")
	dir := filepath.Dir(lab.Sandbox.StateDir())
	lab.OnHost(ctx, `mount -t tmpfs -o "size=4g,mode=700,uid=$(stat -c %u "$1")" small "$1"`, dir)
	DeferCleanup(func(ctx context.Context) {
		harness.Must(lab.Tool.Delete(ctx))
		lab.OnHost(ctx, `umount "$1"`, dir)
	})
	base.TakeEvidenceFrom(lab)
	// The last bytes are written, since a reservation stops short of them.
	fill := func() {
		By("filling the disk")
		lab.OnHost(ctx, `fallocate -l "$(($(df -B1 --output=avail "$1" | tail -1) - 1000000))" "$1/filler"; ! cat /dev/zero >>"$1/filler"`, dir)
	}
	free := func() {
		By("freeing the disk")
		lab.OnHost(ctx, `rm "$1/filler"`, dir)
	}
	expectBlamed := func(err error) (failed bool) {
		GinkgoHelper()
		failure, failed := errors.AsType[*tool.CommandError](err)
		if failed {
			Expect(failure.Output).To(MatchRegexp(`(?i)disk space|no space|disk is full`), "the command failed, and did not name the cause")
		} else {
			harness.Must(err)
		}
		return failed
	}

	fill()
	Expect(expectBlamed(lab.Tool.Start(ctx, tool.StartOptions{}))).To(BeTrue(), "the first start failed, with no room for its kubeconfig")
	free()
	lab.Start(ctx, tool.StartOptions{})
	expectKept := lab.Remember(ctx)

	fill()
	By("giving commands that need room")
	expectBlamed(lab.Tool.LoadImage(ctx, lab.Workload))
	if lab.Has(tool.ExtraConfig) {
		expectBlamed(lab.Tool.Start(ctx, tool.StartOptions{ExtraConfig: []string{"apiserver.max-requests-inflight=500"}}))
	}
	if lab.Has(tool.NodeCommands) {
		Expect(expectBlamed(lab.Tool.AddNode(ctx))).To(BeTrue(), "adding a node failed")
	}
	expectBlamed(lab.Tool.Stop(ctx))
	expectBlamed(lab.Tool.Start(ctx, tool.StartOptions{}))
	free()
	lab.Start(ctx, tool.StartOptions{})
	expectKept()
	lab.ExpectUsable(ctx, 1)

	fill()
	By("deleting the cluster, which is how a user makes room")
	expectDeleted(ctx, lab)
}
