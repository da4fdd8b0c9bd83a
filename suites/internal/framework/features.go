package framework

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/extras"
)

// Has reports whether the tool declares a feature, for a spec that checks more with it.
func (f *Framework) Has(feature tool.Feature) bool { return slices.Contains(f.Features, feature) }

// DependOn ends the spec with an error if the suite's own set-up keeps the feature from working.
func (f *Framework) DependOn(feature tool.Feature) {
	ginkgo.GinkgoHelper()
	if reason := f.Withheld[feature]; reason != "" {
		Arrange(errors.New(reason))
	}
}

// NodesUpTo returns count, or 1 for a tool that has no more.
func (f *Framework) NodesUpTo(count int) int {
	if f.Has(tool.MultiNode) {
		return count
	}
	return 1
}

// Command runs one of drydock's commands, for a spec that needs extras.OwnCommands. It returns the standard output and the progress.
func (f *Framework) Command(ctx context.Context, args ...string) (out, progress string) {
	ginkgo.GinkgoHelper()
	var stderr strings.Builder
	f.Sandbox.Progress = &stderr
	defer func() { f.Sandbox.Progress = nil }()
	ginkgo.By("running drydock " + shell.Join(args...))
	out, err := f.Tool.(extras.Commander).Command(ctx, args...)
	Must(err)
	return out, stderr.String()
}
