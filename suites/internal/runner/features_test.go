package runner_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/runner"
)

// restarter declares Restart, and keeps what Prepare was told.
type restarter struct {
	tool.Tool
	more, needs []tool.Feature
}

func (r *restarter) Describe(context.Context) (tool.Info, error) {
	return tool.Info{Features: append(r.more, tool.Restart)}, nil
}

func (r *restarter) Prepare(_ context.Context, needs []tool.Feature) error {
	r.needs = needs
	return nil
}

func (*restarter) Delete(context.Context) error { return nil }

func runOn(t *testing.T, subject tool.Tool, promises ...promise.Promise) reports.Report {
	t.Helper()
	r := runner.Runner{
		NewTool:     func(*tool.Sandbox) tool.Tool { return subject },
		Workload:    func(context.Context) (string, error) { return "unused.tar", nil },
		SpecCommand: []string{"sh", "testdata/passing.sh"}, Parallel: 1,
		Cache: t.TempDir(), ReportDir: t.TempDir(), Out: io.Discard, Progress: io.Discard,
	}
	report, err := r.Run(t.Context(), promises, selection(t, "all", "", "1/1"))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestNothingIsPreparedForAnUnsupportedSpec(t *testing.T) {
	subject := &restarter{}
	runOn(t, subject, promise.Promise{ID: "a/one", Needs: []tool.Feature{tool.Restart}}, promise.Promise{ID: "a/two", Needs: []tool.Feature{tool.IngressAddon}})
	if !slices.Equal(subject.needs, []tool.Feature{tool.Restart}) {
		t.Errorf("prepared %v", subject.needs)
	}
}

func TestASpecOnOtherVersionsDoesNotDecideTheReports(t *testing.T) {
	// The longer one begins first.
	report := runOn(t, &restarter{}, promise.Promise{ID: "a/upgrade", Length: 2, OtherVersions: true}, promise.Promise{ID: "a/plain"})
	if report.KubernetesVersion != "a/plain" {
		t.Errorf("the version is that of %q", report.KubernetesVersion)
	}
	if report.ImageOrigin != "a/plain" {
		t.Errorf("the image origin is that of %q", report.ImageOrigin)
	}
}

func TestWhatTheRunLacksIsNotPutDownToTheTool(t *testing.T) {
	report := runOn(t, &restarter{}, promise.Promise{ID: "a/one", Needs: []tool.Feature{tool.Releases}},
		promise.Promise{ID: "a/two", Needs: []tool.Feature{tool.Releases, tool.TestHost, tool.SSH}}, promise.Promise{ID: "a/three", Needs: []tool.Feature{tool.TestHost}})
	if got := report.Results; !strings.Contains(got[0].Message, "micromamba") || got[1].Message != "the tool does not declare: ssh" || got[2].Message != reports.NeedsTestHost {
		t.Errorf("got %+v", got)
	}
}

func TestTheReportSaysWhatWasDeclaredAndWhatWasLeftOut(t *testing.T) {
	report := runOn(t, &restarter{}, promise.Promise{ID: "a/one", Profile: "a", Needs: []tool.Feature{tool.Kubeadm}})
	if !slices.Equal(report.Features, []string{"kubeadm", "restart"}) || report.Slowdown != 1 || len(report.Promises) != 1 || report.Results[0].Outcome != reports.Passed {
		t.Errorf("got %+v", report)
	}
	report = runOn(t, &restarter{more: []tool.Feature{tool.CustomLayout}}, promise.Promise{ID: "a/one", Needs: []tool.Feature{tool.Kubeadm}})
	if got := report.Results[0]; got.Outcome != reports.Unsupported || !strings.Contains(got.Message, "custom-layout") {
		t.Errorf("with a layout of its own: %+v", got)
	}
}
