package recovery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/filedamage"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/promise"
)

func damagedState(f *framework.Framework) {
	It("recovery/damaged-state: With any state file empty, cut short or missing, start recovers or names the file; list and delete still work.",
		f.Promise(promise.Needs(tool.Restart), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			expectKept, node := f.Remember(ctx), f.NodeNames(ctx)[0]
			machineID := f.Exec(ctx, node, "cat /etc/machine-id")
			stateFiles := func() []string {
				paths, err := filedamage.StateFiles(f.Sandbox.StateDir())
				framework.Arrange(err)
				if paths == nil {
					framework.Arrange(errors.New("the tool keeps no file in its state directory"))
				}
				return paths
			}
			expectListed := func() {
				GinkgoHelper()
				if f.Has(tool.Listing) {
					_, err := f.Tool.List(ctx)
					framework.Must(err)
				}
			}

			// After a failure the damaged file is restored, or the tool may be unable to delete its cluster before the next spec.
			var undoDamage func() error
			defer func() {
				if undoDamage != nil && !f.KeepFailed {
					_ = undoDamage() // The failure that led here is the one to report.
				}
			}()
			for _, path := range stateFiles() {
				for _, harm := range filedamage.Harms() {
					restore, err := filedamage.Damage(path, harm)
					if errors.Is(err, fs.ErrNotExist) {
						continue // The tool has removed the file since it was listed.
					}
					framework.Arrange(err)
					undoDamage = restore
					By(fmt.Sprintf("starting with %s %s", path[len(f.Sandbox.StateDir())+1:], harm))
					expectListed()
					err = f.Tool.Start(ctx, tool.StartOptions{})
					if failure, failed := errors.AsType[*tool.CommandError](err); failed {
						Expect(failure.Output).To(ContainSubstring(filepath.Base(path)), "start failed, and did not name the file")
						framework.Arrange(restore())
						err = f.Tool.Start(ctx, tool.StartOptions{})
					}
					framework.Must(err)
					undoDamage = nil
					f.Connect()
					expectKept()
					framework.Same("the node's machine ID", machineID, f.Exec(ctx, node, "cat /etc/machine-id"))
				}
			}
			f.Restart(ctx)
			expectKept()
			f.ExpectUsable(ctx, 1)

			By("deleting the running cluster with every file cut short")
			for _, path := range stateFiles() {
				_, err := filedamage.Damage(path, filedamage.CutShort)
				framework.Arrange(err)
			}
			expectListed()
			expectDeleted(ctx, f)
			framework.Same("what is left of the cluster", hoststate.Traces{}, f.Traces())
		})
}
