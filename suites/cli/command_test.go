package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/diff"
	"github.com/drydock/drydock/reports/gate"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/reportcmd"
	"github.com/drydock/drydock/suites/internal/selfcheck"
)

func command(t *testing.T, wantCode int, says string, args ...string) string {
	t.Helper()
	var out strings.Builder
	if code := (Suite{Name: "drydock-conformance"}).Run(t.Context(), args, &out, &out); code != wantCode || !strings.Contains(out.String(), says) {
		t.Errorf("%q: want exit %d saying %q, got %d:\n%s", args, wantCode, says, code, &out)
	}
	return out.String()
}

func TestPageOfPromisesIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/promises.md")
	if diff := cmp.Diff(command(t, 0, "stopstart/data", "list", "-o", "markdown"), string(page)); diff != "" || err != nil {
		t.Errorf("run 'make docs': %v\n%s", err, diff)
	}
}

func TestOwnBaselineNamesRealPromisesAndNeedsRealVirtualBox(t *testing.T) {
	baseline, err := gate.Load("../../.ci/baseline.yaml")
	if err != nil {
		t.Fatal(err)
	}
	promises := selfcheck.Promises(suites.Specs)
	required, listed := map[string]bool{}, map[string]bool{}
	for _, entry := range baseline.Runs {
		required[entry.String()] = *entry.Required
		for _, id := range entry.MustPass {
			if listed[id] = true; !slices.ContainsFunc(promises, func(p promise.Promise) bool { return p.ID == id }) {
				t.Errorf("%s: there is no promise %s", entry.Key, id)
			}
		}
	}
	for _, p := range promises {
		// The first release has no earlier one to be checked against.
		if !listed[p.ID] && !slices.Contains(p.Needs, extras.PreviousRelease) {
			t.Errorf("no run must pass %s", p.ID)
		}
	}
	if !required["drydock on virtualbox"] || required["drydock on vmware"] {
		t.Errorf("required: %v", required)
	}
}

func TestBenchIsChartedWithoutAnyRun(t *testing.T) {
	dir := t.TempDir()
	entrant := func(tool string, seconds float64) reports.Entrant {
		return reports.Entrant{Subject: reports.Subject{Tool: tool, Driver: "d"}, Figures: map[reports.Measure]reports.Figure{reports.Stop: reports.Figure{}.With(seconds)}}
	}
	if err := (reports.Bench{Entrants: []reports.Entrant{entrant("<quick>", 1), entrant("slow", 4)}}).Write(dir); err != nil {
		t.Fatal(err)
	}
	command(t, 0, "0.25", "report", dir, "--html", filepath.Join(dir, "page.html"))
	page, _ := os.ReadFile(filepath.Join(dir, "page.html"))
	if !strings.Contains(string(page), "&lt;quick&gt; on d") || !strings.Contains(string(page), `<i style="width: 25.0%">`) {
		t.Errorf("the page lacks the bar:\n%s", page)
	}
	command(t, 2, "no adapter", "bench", "drydock", "other", "--report-dir", dir)
	command(t, 2, "out of range", "bench", "drydock", "--rounds=0")
	command(t, 2, "not a pair", "bench", "--pair=k3s")
	command(t, 2, "cannot be combined", "bench", "--pair=default", "drydock")
}

// recordRun writes a report on one promise, as version of both drydock and the suite would have.
func recordRun(t *testing.T, dir, version string, outcome reports.Outcome) {
	t.Helper()
	if err := (reports.Report{
		Subject: reports.Subject{Tool: "drydock", ToolVersion: version, SuiteVersion: version, Driver: "native"}, Shards: []int{1}, ShardCount: 1, Started: time.Now(),
		Promises: []reports.Promise{{ID: "a/b", Profile: "create"}}, Results: []reports.Result{{ID: "a/b", Outcome: outcome}},
	}).Write(dir); err != nil {
		t.Fatal(err)
	}
}

func TestGateOfAReleasedBinary(t *testing.T) {
	dir := t.TempDir()
	gateOf := func(version string, wantCode int, args ...string) string {
		t.Helper()
		var out strings.Builder
		cmd := reportcmd.Gate(version, func() []string { return nil })
		cmd.SetOut(&out)
		if err := cmdline.Execute(t.Context(), cmd, append(args, "--baseline", filepath.Join(dir, "baseline.yaml"), dir)); cmdline.ExitCode(err) != wantCode {
			t.Errorf("%s %q: got %v:\n%s", version, args, err, &out)
		}
		return out.String()
	}
	recordRun(t, filepath.Join(dir, "run"), "v1.0.0", reports.Passed)
	gateOf("v1.0.0", 0, "--update")
	if got := gateOf("v1.0.0", 0); got != "The gate is open.\n" {
		t.Errorf("got %q", got)
	}
	for _, c := range []struct {
		want, out string
		blocks    int
	}{
		{"open", gateOf("v1.0.0", 0, "-o", "json"), 0},
		{"closed", gateOf("v1.1.0", 1, "-o", "json", "--release=v1.0.0"), 1},
		{"partial", gateOf("v1.1.0+dirty", 0, "-o", "json", "--partial"), 0},
		{"partial", gateOf("v1.0.0", 0, "-o", "json", "--update"), 0},
	} {
		var got struct {
			Verdict string
			Blocks  []gate.Finding
		}
		if err := json.Unmarshal([]byte(c.out), &got); err != nil || got.Verdict != c.want || got.Blocks == nil || len(got.Blocks) != c.blocks {
			t.Errorf("want %s, got %v:\n%s", c.want, err, c.out)
		}
	}
}

func TestGateKnowsThePromisesThatAReportDoesNotList(t *testing.T) {
	dir := t.TempDir()
	recordRun(t, filepath.Join(dir, "run"), "(devel)", reports.Passed)
	if out := command(t, 0, "To judge a release", "gate", "--partial", "--baseline", "../../.ci/baseline.yaml", dir); strings.Contains(out, "is no promise") {
		t.Error(out)
	}
}

func TestDiffExitCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	recordRun(t, "good", "v1", reports.Passed)
	recordRun(t, "bad", "v2", reports.Failed)
	command(t, 1, "REGRESSION", "diff", "good", "bad")
	command(t, 0, "fixes: 1", "diff", "bad", "good")
	command(t, 2, "absent", "diff", "good", "absent")
	command(t, 2, "different versions", "diff", ".", "good")
	command(t, 2, "--help", "diff", "good")
	var got diff.Diff
	if err := json.Unmarshal([]byte(command(t, 0, "", "diff", "-o", "json", "bad", "good")), &got); err != nil || got.Fixes != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	if out := command(t, 0, "conformant", "report", "good", "--profiles-only"); strings.Contains(out, "a/b") {
		t.Error(out)
	}
}

func TestGateAndReportExitCodes(t *testing.T) {
	dir := t.TempDir()
	baseline, runDir := filepath.Join(dir, "baseline.yaml"), filepath.Join(dir, "run")
	record := func(outcome reports.Outcome) { recordRun(t, runDir, "(devel)", outcome) }
	record(reports.Passed)
	command(t, 2, baseline, "gate", "--baseline", baseline, dir)
	command(t, 0, "written", "gate", "--baseline", baseline, "--update", dir)
	command(t, 1, "does not identify a commit", "gate", "--baseline", baseline, "--release", "(devel)", dir)
	command(t, 0, "To judge a release", "gate", "--baseline", baseline, "--partial", dir)
	command(t, 1, "not v9", "gate", "--baseline", baseline, "--release", "v9", dir)
	command(t, 1, "no run that the baseline lists is of that tool", "gate", "--baseline", baseline, "--tool", "other", "--release", "v9", "--partial", dir)
	command(t, 2, "not a format", "gate", "--baseline", baseline, "-o", "xml", dir)
	command(t, 2, "--release", "gate", "--baseline", baseline, "--tool", "other", dir)
	record(reports.Failed)
	command(t, 0, "BLOCKS", "gate", "--baseline", baseline, "--update", dir)
	command(t, 1, "a/b must pass", "gate", "--baseline", baseline, dir)
	command(t, 0, "0 passed, 1 failed", "report", dir, "--html", dir+"/new/m.html", "--markdown", dir+"/new/m.md")
	if written, _ := filepath.Glob(dir + "/new/m.*"); len(written) != 2 {
		t.Errorf("report wrote %v", written)
	}

	report := filepath.Join(runDir, reports.JSONFile)
	command(t, 2, report, "gate", "--baseline", report, "--update", dir)
	if err := os.Truncate(report, 40); err != nil {
		t.Fatal(err)
	}
	command(t, 2, report, "gate", "--baseline", baseline, dir)
	command(t, 2, report, "report", dir)
}

func TestBadInputMakesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("DRYDOCK_CACHE", "cache")
	for says, args := range map[string][]string{
		"no adapter": {"run", "--tool=k3d"}, "executable": {"run", "--tool=./absent"}, "--repeat=0": {"run", "--repeat=0"},
		"no images": {"run", "--tool=minikube", "--driver=podman", "--test-host"}, "no cluster": {"discard", "."}, "not a format": {"list", "-o", "xml"},
		"Choose from: debian13, debian12": {"run", "--test-host=debian9"}, "uses none": {"run", "--test-host=debian12"},
	} {
		command(t, 2, says, args...)
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestAnAddedPromiseIsListedOrRefusedByName(t *testing.T) {
	list := func(added ...Promise) (string, int) {
		var out strings.Builder
		code := Suite{Name: "mine", Promises: added}.Run(t.Context(), []string{"list"}, &out, &out)
		return strings.Join(strings.Fields(out.String()), " "), code
	}
	check := func(context.Context, Cluster) error { return nil }
	good := Promise{ID: "mine/one", Text: "It holds.", Core: true, Check: check}
	if out, code := list(good); code != 0 || !strings.HasSuffix(out, "mine/one core mine It holds.") {
		t.Errorf("exit %d: %s", code, out)
	}
	for says, bad := range map[string]Promise{
		"FAMILY/NAME": {ID: "Mine", Text: "A.", Check: check}, "called ingress": {ID: "ingress/mine", Text: "A.", Check: check},
		"called restart": {ID: "restart/mine", Text: "A.", Check: check}, "two promises": good, "a Check": {ID: "mine/two", Text: "A."},
		"feature's name": {ID: "mine/two", Text: "A.", Check: check, Needs: []tool.Feature{"a/b"}},
	} {
		if out, code := list(good, bad); code != 2 || !strings.Contains(out, says) || !strings.Contains(out, bad.ID) {
			t.Errorf("want %q, got exit %d: %s", says, code, out)
		}
	}
}

func TestARerunTakesWhatFailedAndKeepsItsSource(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("DRYDOCK_CACHE", "cache")
	// This tool cannot describe itself, so the run ends as soon as it has written its report.
	const adapter = "./mine"
	source := reports.Report{Subject: reports.Subject{Tool: "mine", Driver: "some"}, Seed: 7, Shards: []int{1}, ShardCount: 1, Results: []reports.Result{
		{ID: "create/new", Outcome: reports.Passed}, {ID: "host/paths", Outcome: reports.Flaky}, {ID: "ingress/tls", Outcome: reports.Unsupported},
	}}
	if err := errors.Join(os.WriteFile(adapter, []byte("#!/bin/sh\nexit 1\n"), 0o700), source.Write("first")); err != nil {
		t.Fatal(err)
	}
	command(t, 2, "a report on mine on some", "run", "--rerun-failed=first")
	command(t, 2, "would overwrite", "run", "--rerun-failed=first", "--tool="+adapter, "--report-dir=./first/")
	command(t, 1, "first-rerun", "run", "--rerun-failed=first/", "--tool="+adapter)
	rerun, err := reports.Read("first-rerun")
	if err != nil || len(rerun.Results) != 1 || rerun.Results[0].ID != "host/paths" || rerun.Seed != 7 || rerun.Driver != "some" {
		t.Fatalf("got %+v, %v", rerun.Results, err)
	}
	if !strings.Contains(rerun.Results[0].Rerun, "--report-dir=first-rerun-rerun ") {
		t.Errorf("%q would overwrite the report that has it", rerun.Results[0].Rerun)
	}
}
