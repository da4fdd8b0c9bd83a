package framework

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/drydock/drydock/internal/redact"
	"github.com/drydock/drydock/reports"
)

// Verdict is the result of a spec.
type Verdict struct {
	Outcome reports.Outcome
	Message string
	Steps   []reports.Step
	// KubernetesVersion is set if the cluster answered at the end.
	KubernetesVersion string
	// ImageOrigin is set if the tool's status had one at the end.
	ImageOrigin string
	// Outlived is set if the API still answered after delete, on a machine that the next spec will use.
	Outlived bool
}

const (
	// setupFault begins the message of a failure that is the suite's, not the tool's.
	setupFault  = "the suite could not set up: "
	explanation = "explanation"
)

// Arrange ends the spec with an error, not a failure, if the suite's own set-up went wrong.
func Arrange(err error) {
	ginkgo.GinkgoHelper()
	if err != nil {
		ginkgo.Fail(setupFault + err.Error())
	}
}

// Explain puts a cause that was found afterwards at the head of the failure's message.
// The fault is then known, so the spec fails even if the run is interrupted.
func Explain(cause string) { ginkgo.AddReportEntry(explanation, cause) }

// ProgressPrefix marks a line of a spec's output that the runner shows at once.
const ProgressPrefix = "progress: "

// Progress is ginkgo.By that also shows the text to the user at once. It is for very long specs.
func Progress(text string) {
	ginkgo.GinkgoHelper()
	ginkgo.By(text)
	fmt.Println("\n" + ProgressPrefix + text)
}

func wentWrong() bool {
	report := ginkgo.CurrentSpecReport()
	return report.Failed() && report.State != types.SpecStateInterrupted
}

func judge(report ginkgo.SpecReport, mustFail *regexp.Regexp) Verdict {
	v := Verdict{Outcome: reports.Errored, Steps: steps(report)}
	v.Message = describe(report, v.Steps)
	switch {
	case report.State == types.SpecStatePassed:
		v.Outcome, v.Message = reports.Passed, ""
	case report.State == types.SpecStateInterrupted && len(explanations(report)) > 0:
		v.Outcome = reports.Failed
	case report.State == types.SpecStateInterrupted:
		v.Outcome, v.Message = reports.NotRun, "the run was interrupted"
	case report.State.Is(types.SpecStateFailed|types.SpecStateTimedout) && !strings.HasPrefix(report.Failure.Message, setupFault):
		v.Outcome = reports.Failed
	}
	switch {
	case mustFail == nil:
	case v.Outcome == reports.Passed:
		v.Outcome, v.Message = reports.Failed, "the spec passed although the tool was sabotaged"
	case v.Outcome == reports.Failed && mustFail.MatchString(v.Message):
		v.Outcome, v.Message = reports.Passed, "caught: "+v.Message
	case v.Outcome == reports.Failed:
		v.Message = fmt.Sprintf("the spec failed, but its message does not point at the fault (%s):\n%s", mustFail, v.Message)
	}
	return v
}

func explanations(report ginkgo.SpecReport) (lines []string) {
	for _, entry := range report.ReportEntries {
		if entry.Name == explanation {
			lines = append(lines, entry.StringRepresentation())
		}
	}
	return lines
}

func describe(report ginkgo.SpecReport, steps []reports.Step) string {
	lines := append(explanations(report), strings.TrimSpace(report.Failure.Message+"\n"+report.Failure.ForwardedPanic))
	for _, step := range steps {
		if step.Failed {
			lines = append(lines, "Last step: "+step.Text)
		}
	}
	return redact.Text(strings.Join(append(lines, "At "+report.Failure.Location.String()), "\n"))
}

// steps returns the spec's By steps. Each lasts until the next begins.
func steps(report ginkgo.SpecReport) []reports.Step {
	seconds := func(from, to time.Time) float64 { return to.Sub(from).Round(time.Millisecond).Seconds() }
	events := report.SpecEvents.WithType(types.SpecEventByStart)
	failure := report.Failure.TimelineLocation.Order
	var all []reports.Step
	for i, event := range events {
		at, next := event.TimelineLocation, types.TimelineLocation{Time: report.EndTime, Order: failure + 1}
		if i+1 < len(events) {
			next = events[i+1].TimelineLocation
		}
		all = append(all, reports.Step{
			Text: redact.Text(event.Message), Start: seconds(report.StartTime, at.Time), Seconds: seconds(at.Time, next.Time),
			Failed: report.Failed() && at.Order < failure && failure < next.Order,
		})
	}
	return all
}
