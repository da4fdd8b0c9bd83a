package harness

import (
	"errors"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
)

// Has reports whether the tool declares a feature, for a spec that checks more with it.
func (l *Lab) Has(feature tool.Feature) bool { return slices.Contains(l.Features, feature) }

// DependOn ends the spec with an error if the suite's own set-up keeps the feature from working.
func (l *Lab) DependOn(feature tool.Feature) {
	ginkgo.GinkgoHelper()
	if reason := l.Withheld[feature]; reason != "" {
		Arrange(errors.New(reason))
	}
}

// NodesUpTo returns count, or 1 for a tool that has no more.
func (l *Lab) NodesUpTo(count int) int {
	if l.Has(tool.MultiNode) {
		return count
	}
	return 1
}
