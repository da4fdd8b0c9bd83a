package recovery

import (
	"context"
	"errors"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func diskFull(base *framework.Framework) {
	It("recovery/disk-full: With too little disk, commands name disk space as the cause and damage nothing.",
		base.Promise(promise.Needs(tool.TestHost, tool.Restart)),
		func(ctx context.Context) {
			f := base.Sibling(base.Sandbox.Cluster, "small")
			dir := filepath.Dir(f.Sandbox.StateDir())
			f.OnHost(ctx, `mount -t tmpfs -o "size=4g,mode=700,uid=$(stat -c %u "$1")" small "$1"`, dir)
			DeferCleanup(func(ctx context.Context) {
				framework.Must(f.Tool.Delete(ctx))
				f.OnHost(ctx, `umount "$1"`, dir)
			})
			base.TakeEvidenceFrom(f)
			// fallocate stops short of the end, and the remaining bytes are filled by writing.
			fill := func() {
				By("filling the disk")
				f.OnHost(ctx, `fallocate -l "$(($(df -B1 --output=avail "$1" | tail -1) - 1000000))" "$1/filler"; ! cat /dev/zero >>"$1/filler"`, dir)
			}
			free := func() {
				By("freeing the disk")
				f.OnHost(ctx, `rm "$1/filler"`, dir)
			}
			expectBlamed := func(err error) (failed bool) {
				GinkgoHelper()
				failure, failed := errors.AsType[*tool.CommandError](err)
				if failed {
					Expect(failure.Output).To(MatchRegexp(`(?i)disk space|no space|disk is full`), "the command failed, and did not name the cause")
				} else {
					framework.Must(err)
				}
				return failed
			}

			fill()
			Expect(expectBlamed(f.Tool.Start(ctx, tool.StartOptions{}))).To(BeTrue(), "the first start failed, with no room for its kubeconfig")
			free()
			f.Start(ctx, tool.StartOptions{})
			expectKept := f.Remember(ctx)

			fill()
			By("giving commands that need room")
			expectBlamed(f.Tool.LoadImage(ctx, f.Workload))
			if f.Has(tool.ExtraConfig) {
				expectBlamed(f.Tool.Start(ctx, tool.StartOptions{ExtraConfig: []string{"apiserver.max-requests-inflight=500"}}))
			}
			if f.Has(tool.NodeCommands) {
				Expect(expectBlamed(f.Tool.AddNode(ctx))).To(BeTrue(), "adding a node failed")
			}
			expectBlamed(f.Tool.Stop(ctx))
			expectBlamed(f.Tool.Start(ctx, tool.StartOptions{}))
			free()
			f.Start(ctx, tool.StartOptions{})
			expectKept()
			f.ExpectUsable(ctx, 1)

			fill()
			By("deleting the cluster, which is how a user makes room")
			expectDeleted(ctx, f)
		})
}
