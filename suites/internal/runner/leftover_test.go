package runner_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/runner"
)

func TestAFailureBesideAnEarlierSpecsClusterIsAnError(t *testing.T) {
	r := runner.Runner{
		NewTool:     func(*tool.Sandbox) tool.Tool { return &restarter{} },
		Workload:    func(context.Context) (string, error) { return "unused.tar", nil },
		SpecCommand: []string{"sh", "testdata/failing.sh"}, Parallel: 1,
		Cache: t.TempDir(), ReportDir: t.TempDir(), Out: io.Discard, Progress: io.Discard,
	}
	// The longer ones begin first.
	report, err := r.Run(t.Context(), []promise.Promise{
		{ID: "a/leaves", Length: 4}, {ID: "a/makes-none", Length: 3}, {ID: "a/meets-it", Length: 2}, {ID: "a/next"},
	}, selection(t, "all", "", "1/1"))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []reports.Outcome{reports.Failed, reports.Errored, reports.Errored, reports.Failed} {
		got := report.Results[i]
		if got.Outcome != want || strings.Contains(got.Message, "a/leaves") != (want == reports.Errored) {
			t.Errorf("%s is %s, not %s: %s", got.ID, got.Outcome, want, got.Message)
		}
	}
}
