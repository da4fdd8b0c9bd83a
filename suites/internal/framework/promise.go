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
	ID string
	// Level is Extended, unless every tool on every driver should keep the promise, and every change should be checked against it.
	Level reports.Level
	// Text is the promise in one sentence, for the reports and docs/promises.md.
	Text string
	// Needs are the features without which the promise is unsupported.
	Needs []tool.Feature
	// Uses are optional features that the spec uses if the tool has them, and that the tool may need to prepare.
	Uses []tool.Feature
	// Alone keeps other specs from running meanwhile, since this one changes or compares the host.
	Alone bool
	// OtherVersions marks a spec that does not run the tool's default Kubernetes, so its version and image origin are not reported.
	OtherVersions bool
	// Length, if set, multiplies the time limit of a spec that takes many starts. The longest begin first.
	Length int
	// MustFail, if set, inverts the verdict: the spec passes only if it fails with a message that matches.
	MustFail *regexp.Regexp
	// Check is the body of the spec. It fails through Gomega or ginkgo.Fail.
	Check func(ctx context.Context, f *Framework)
}
