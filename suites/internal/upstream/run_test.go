//go:build unix

package upstream

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/runner"
)

// newRun returns a Run whose e2e.test is a script that reports the given specs.
func newRun(t *testing.T, reportDir string, reported ...spec) *Run {
	t.Helper()
	selection, err := runner.Select(runner.Filter{Level: "all", Shard: "1/1"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	r := &Run{ReportDir: reportDir, Selection: selection, Out: io.Discard}
	r.Report.Subject = reports.Subject{Tool: "drydock", Driver: "native"}
	r.Sandbox = &tool.Sandbox{Dir: t.TempDir()}
	r.files.Tests = filepath.Join(t.TempDir(), "e2e.test")
	script := "#!/bin/sh\nfor arg; do case $arg in --ginkgo.json-report=*) cp " + shell.Join(writeGinkgoReport(t, reported...)) + ` "${arg#*=}";; esac; done; exit 1`
	if err := os.WriteFile(r.files.Tests, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return r
}

func outcomes(t *testing.T, dir string) (all string) {
	t.Helper()
	report, err := reports.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range report.Results {
		all += string(result.Outcome) + " "
	}
	return strings.TrimSpace(all)
}

func TestAResumedRunKeepsEveryResultAndItsEvidence(t *testing.T) {
	dir := t.TempDir()
	specs := []spec{conformance("a", types.SpecStatePassed, ""), conformance("b", types.SpecStateFailed, "wrong"), conformance("c", types.SpecStateInterrupted, "")}
	first := newRun(t, dir, specs...)
	first.Report.ImageOrigin = "compiled"
	if _, err := first.begin(specs); err != nil {
		t.Fatal(err)
	}
	if err := first.check(t.Context(), specs); err != nil {
		t.Fatal(err)
	}

	second := newRun(t, dir)
	second.Resume = true
	due, err := second.begin(specs)
	if err != nil || len(due) != 1 || due[0].LeafNodeText != "c" {
		t.Fatalf("due: %v, %v", due, err)
	}
	if second.Report.ImageOrigin != "compiled" {
		t.Errorf("the image origin is %q", second.Report.ImageOrigin)
	}
	if got := outcomes(t, dir); got != "passed failed not-run" {
		t.Errorf("got %s", got)
	}
	if _, err := os.Stat(filepath.Join(dir, second.Report.Results[1].Evidence, "spec.log")); err != nil {
		t.Error(err)
	}

	fewer := newRun(t, dir)
	fewer.Resume = true
	if _, err := fewer.begin(specs[2:]); err == nil || outcomes(t, dir) != "passed failed not-run" {
		t.Errorf("a run of fewer specs resumed it: %v", err)
	}

	other := newRun(t, dir)
	other.Resume, other.Report.Driver = true, "docker"
	if _, err := other.begin(specs); err == nil || outcomes(t, dir) != "passed failed not-run" {
		t.Errorf("a run on another driver resumed it: %v", err)
	}
}

func TestAFailedSetUpEndsTheRunAndJudgesNoSpec(t *testing.T) {
	dir, specs := t.TempDir(), []spec{conformance("a", types.SpecStateSkipped, "")}
	r := newRun(t, dir, specs[0], brokenSetUp("no nodes"))
	if _, err := r.begin(specs); err != nil {
		t.Fatal(err)
	}
	if err := r.check(t.Context(), specs); err == nil || !strings.Contains(err.Error(), "no nodes") {
		t.Errorf("got %v", err)
	}
	if got := outcomes(t, dir); got != "not-run" {
		t.Errorf("got %s", got)
	}
}
