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
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/mishap"
)

func damagedState(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	expectKept, node := lab.Remember(ctx), lab.NodeNames(ctx)[0]
	machineID := lab.Exec(ctx, node, "cat /etc/machine-id")
	stateFiles := func() []string {
		paths, err := mishap.StateFiles(lab.Sandbox.StateDir())
		harness.Arrange(err)
		if paths == nil {
			harness.Arrange(errors.New("the tool keeps no file in its state folder"))
		}
		return paths
	}
	expectListed := func() {
		GinkgoHelper()
		if lab.Has(tool.Listing) {
			_, err := lab.Tool.List(ctx)
			harness.Must(err)
		}
	}

	// After a failure the clean-up needs a whole state, or the tool may leave its cluster to the next spec.
	var mend func() error
	defer func() {
		if mend != nil && !lab.KeepFailed {
			_ = mend() // The failure that led here is the one to report.
		}
	}()
	for _, path := range stateFiles() {
		for _, harm := range mishap.Harms() {
			restore, err := mishap.Damage(path, harm)
			if errors.Is(err, fs.ErrNotExist) {
				continue // The tool has done away with it since.
			}
			harness.Arrange(err)
			mend = restore
			By(fmt.Sprintf("starting with %s %s", path[len(lab.Sandbox.StateDir())+1:], harm))
			expectListed()
			err = lab.Tool.Start(ctx, tool.StartOptions{})
			if failure, failed := errors.AsType[*tool.CommandError](err); failed {
				Expect(failure.Output).To(ContainSubstring(filepath.Base(path)), "start failed, and did not name the file")
				harness.Arrange(restore())
				err = lab.Tool.Start(ctx, tool.StartOptions{})
			}
			harness.Must(err)
			mend = nil
			lab.Connect()
			expectKept()
			harness.Same("the node's machine ID", machineID, lab.Exec(ctx, node, "cat /etc/machine-id"))
		}
	}
	lab.Restart(ctx)
	expectKept()
	lab.ExpectUsable(ctx, 1)

	By("deleting the running cluster with every file cut short")
	for _, path := range stateFiles() {
		_, err := mishap.Damage(path, mishap.CutShort)
		harness.Arrange(err)
	}
	expectListed()
	expectDeleted(ctx, lab)
	harness.Same("what is left of the cluster", harness.Traces{}, lab.Traces())
}
