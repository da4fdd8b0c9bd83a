// Package framework runs one promise as a Ginkgo spec, against a cluster of its own.
package framework

import (
	"context"
	"regexp"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
)

// Promise is one spec.
type Promise struct {
	// ID is FAMILY/NAME, and never changes.
	ID    string
	Level reports.Level
	Text  string
	// Needs are the features without which the promise is unsupported.
	Needs []tool.Feature
	// Uses are those that it takes if the tool has them, and that may need preparing.
	Uses []tool.Feature
	// Alone keeps other specs from running meanwhile, since this one changes or compares the host.
	Alone bool
	// OtherVersions keeps the Kubernetes that this spec ends with from being reported as the tool's.
	OtherVersions bool
	// Length, if set, multiplies the time limit of a spec that takes many starts. The longest begin first.
	Length int
	// MustFail, if set, turns the verdict round: the spec passes by failing with a message that matches.
	MustFail *regexp.Regexp
	// Check fails through Gomega.
	Check func(ctx context.Context, f *Framework)
}
