package runner_test

import (
	"context"
	"errors"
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

// undeletable fails every delete, and has its cluster in that state.
type undeletable struct {
	restarter
	state tool.State
}

func (*undeletable) Delete(context.Context) error { return errors.New("no such cluster") }

func (u *undeletable) Status(context.Context) (tool.Status, error) {
	return tool.Status{State: u.state}, nil
}

func TestAFailedCleanUpIsAnErrorOnlyIfAClusterIsLeft(t *testing.T) {
	for state, want := range map[tool.State]reports.Outcome{tool.Absent: reports.Passed, tool.Running: reports.Errored} {
		got := runOn(t, &undeletable{state: state}, promise.Promise{ID: "a/one"}).Results[0]
		if got.Outcome != want || strings.Contains(got.Message, " discard ") != (want == reports.Errored) {
			t.Errorf("with a cluster that is %s, the outcome is %s: %s", state, got.Outcome, got.Message)
		}
	}
}
