package reports_test

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/reports"
)

func result(id string, level reports.Level, outcome reports.Outcome) reports.Result {
	return reports.Result{ID: id, Level: level, Promise: "It holds.", Outcome: outcome}
}

type parsed struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Failure string `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func parse(t *testing.T, r reports.Report) (p parsed) {
	t.Helper()
	content, err := r.JUnit()
	if err == nil {
		err = xml.Unmarshal(content, &p)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestVerdictAndJUnitAgree(t *testing.T) {
	pass := result("a/pass", reports.Core, reports.Passed)
	with := func(level reports.Level, outcome reports.Outcome) []reports.Result {
		return []reports.Result{pass, result("a/other", level, outcome)}
	}
	for what, c := range map[string]struct {
		report reports.Report
		passes bool
	}{
		"all passed":            {reports.Report{Results: with(reports.Core, reports.Passed)}, true},
		"core skipped":          {reports.Report{Results: with(reports.Core, reports.Unsupported)}, true},
		"extended skipped":      {reports.Report{Results: with(reports.Extended, reports.Unsupported), RequireCore: true}, true},
		"required core skipped": {reports.Report{Results: with(reports.Core, reports.Unsupported), RequireCore: true}, false},
		"failed":                {reports.Report{Results: with(reports.Extended, reports.Failed)}, false},
		"error":                 {reports.Report{Results: with(reports.Extended, reports.Errored)}, false},
		"flaky":                 {reports.Report{Results: with(reports.Extended, reports.Flaky)}, false},
		"interrupted":           {reports.Report{Results: with(reports.Extended, reports.NotRun)}, false},
		"all skipped":           {reports.Report{Results: with(reports.Core, reports.Unsupported)[1:]}, false},
		"empty":                 {reports.Report{}, false},
	} {
		p := parse(t, c.report)
		if (c.report.Problems() == nil) != c.passes || (p.Failures+p.Errors == 0) != c.passes || p.Tests != len(p.Cases) {
			t.Errorf("%s: problems %q, JUnit %+v", what, c.report.Problems(), p)
		}
	}
}

func TestLogTextStaysTextInJUnit(t *testing.T) {
	failed := result("a/b", reports.Core, reports.Failed)
	failed.Message = "\x1b[31m</failure>]]>&\x1b[0m\x00" + strings.Repeat("é", 1<<20)
	c := parse(t, reports.Report{Results: []reports.Result{failed}}).Cases[0]
	if !strings.HasPrefix(c.Name, "a/b ") || !strings.HasPrefix(c.Failure, "</failure>]]>&é") || len(c.Failure) > 40_000 {
		t.Errorf("name %q, %d bytes of failure: %.40q", c.Name, len(c.Failure), c.Failure)
	}
}

func TestJUnitMessageHoldsTheWholeDifference(t *testing.T) {
	failed := result("a/b", reports.Core, reports.Failed)
	failed.Message = "the options differ (-want +got):\n-\tmax-pods: 50\n+\tmax-pods: 110"
	content, err := reports.Report{Results: []reports.Result{failed}}.JUnit()
	var got struct {
		Failure struct {
			Message string `xml:"message,attr"`
		} `xml:"testsuite>testcase>failure"`
	}
	if err := errors.Join(err, xml.Unmarshal(content, &got)); err != nil || got.Failure.Message != failed.Message {
		t.Errorf("got %q, %v", got.Failure.Message, err)
	}
}

func TestStandInIsNeverTakenForTheHypervisor(t *testing.T) {
	genuine := reports.Report{Subject: reports.Subject{Tool: "drydock", Driver: "vmware"}, Shards: []int{1}, ShardCount: 2, Results: []reports.Result{}}
	imitated := genuine
	imitated.StandIn, imitated.Shards = "an imitation", []int{2}
	junit, err := imitated.JUnit()
	if err != nil || !strings.Contains(string(junit), `"drydock.vmware-standin"`) || !strings.Contains(imitated.Summary(), "an imitation") {
		t.Errorf("%s\n%s (%v)", imitated.Summary(), junit, err)
	}
	if _, err := collect(t, genuine, imitated); err == nil {
		t.Error("the two merge into one run")
	}
}

func TestFormatOneOpensWhole(t *testing.T) {
	report, err := reports.Read("testdata/v1")
	bench, benchErr := reports.ReadBench("testdata/v1")
	if err := errors.Join(err, benchErr); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := errors.Join(report.Write(dir), bench.Write(dir)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{reports.JSONFile, reports.JUnitFile, reports.BenchFile} {
		want, _ := os.ReadFile(filepath.Join("testdata/v1", name))
		got, _ := os.ReadFile(filepath.Join(dir, name))
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestForeignFilesAreRefusedByName(t *testing.T) {
	const head = `{"version": 1, "tool": "t", "driver": "d", "shards": [1], "shardCount": 1, `
	for _, content := range []string{
		"", "{}", `{"version": 2, "shardCount": 1}`, `{"version": 1, "shardCount": 1, "resu`,
		`{"version": 1, "shardCount": 1, "results": []}`, head + `"other": []}`,
		head + `"results": [{"id": "a/b", "outcome": "passed", "evidence": "../other"}]}`,
		head + `"results": [{"id": "a/b", "outcome": "passed", "evidence": "evidence/.."}]}`,
		head + `"results": [{"id": "a/b", "outcome": "fine"}]}`,
		head + `"slowdown": -1, "results": []}`, head + `"promises": [{"id": "a/b"}, {"id": "a/b"}], "results": []}`,
		head + `"results": [{"id": "a/b", "outcome": "failed"}, {"id": "a/b", "outcome": "passed"}]}`,
	} {
		path := filepath.Join(t.TempDir(), reports.JSONFile)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := reports.Read(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}
