package reports_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/reports"
)

// judged builds a report on one profile from results that are written as ID=OUTCOME.
func judged(features []string, slowdown int, results string) reports.Report {
	r := reports.Report{
		Subject: reports.Subject{Tool: "tool", Driver: "native"}, Shards: []int{1}, ShardCount: 1, Features: features, Slowdown: slowdown,
		Promises: []reports.Promise{
			{ID: "core", Level: reports.Core, Profile: "restart", Needs: []string{"a"}},
			{ID: "timed", Level: reports.Extended, Profile: "restart", Needs: []string{"b"}, Timed: true},
			{ID: "both", Level: reports.Extended, Profile: "restart", Needs: []string{"a", "c"}},
		},
	}
	for result := range strings.FieldsSeq(results) {
		id, outcome, _ := strings.Cut(result, "=")
		r.Results = append(r.Results, reports.Result{ID: id, Outcome: reports.Outcome(outcome)})
	}
	return r
}

func TestVerdicts(t *testing.T) {
	all := []string{"a", "b", "c"}
	const rest = "core=passed timed=passed "
	for what, c := range map[string]struct {
		report reports.Report
		want   string
	}{
		"all passed":                 {judged(all, 2, rest+"both=passed"), "conformant/conformant"},
		"one failed":                 {judged(all, 1, rest+"both=failed"), "not conformant/conformant"},
		"a flake beats a gap":        {judged(all, 1, "core=flaky"), "not conformant/not conformant"},
		"one was left out":           {judged(all, 1, rest), "incomplete/conformant"},
		"one erred":                  {judged(all, 1, rest+"both=error"), "incomplete/conformant"},
		"one was not run":            {judged(all, 1, rest+"both=not-run"), "incomplete/conformant"},
		"one lacked a test host":     {judged(all, 1, rest+"both=unsupported"), "incomplete/conformant"},
		"slowed":                     {judged(all, 3, rest+"both=passed"), "incomplete/conformant"},
		"slowed, with nothing timed": {judged([]string{"a"}, 100, "core=passed"), "conformant/conformant"},
		"slowed, and still too slow": {judged(all, 3, "core=passed timed=failed"), "not conformant/conformant"},
		"extended is unsupported":    {judged([]string{"a", "b"}, 1, rest+"both=unsupported"), "conformant/conformant"},
		"core is unsupported":        {judged([]string{"b"}, 1, "core=unsupported timed=passed"), "incomplete/unsupported"},
		"no feature":                 {judged([]string{}, 1, "core=unsupported"), "unsupported/unsupported"},
		"unknown features":           {judged(nil, 0, "core=not-run"), "incomplete/incomplete"},
		"failed, though undeclared":  {judged([]string{}, 1, "both=failed"), "not conformant/unsupported"},
	} {
		profiles := c.report.Profiles()
		if len(profiles) != 1 || fmt.Sprintf("%s/%s", profiles[0].Verdict, profiles[0].Core) != c.want {
			t.Errorf("%s: got %+v, want %s", what, profiles, c.want)
		}
	}
}

func TestProfilesAreWrittenInOrderAndNeverRead(t *testing.T) {
	report := judged([]string{"a", "b"}, 1, "core=failed own=passed")
	report.Promises = append(report.Promises, reports.Promise{ID: "own", Level: reports.Extended, Profile: "addons"})
	dir := t.TempDir()
	path := filepath.Join(dir, reports.JSONFile)
	want := []reports.Profile{
		{Name: "restart", Verdict: reports.NotConformant, Core: reports.NotConformant, Promises: 3, Failed: []string{"core"}, NotJudged: []string{"timed"}, Unsupported: []string{"both"}},
		{Name: "addons", Verdict: reports.Conformant, Promises: 1, Passed: 1},
	}
	for range 2 {
		if err := report.Write(dir); err != nil {
			t.Fatal(err)
		}
		var stored struct{ Profiles []reports.Profile }
		content, _ := os.ReadFile(path)
		if err := json.Unmarshal(content, &stored); err != nil || !cmp.Equal(want, stored.Profiles) || strings.Count(string(content), `"core": `) != 1 {
			t.Fatalf("%v\n%s", err, content)
		}
		err := os.WriteFile(path, []byte(strings.ReplaceAll(string(content), "not conformant", "conformant")), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		if report, err = reports.Read(dir); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSummarySaysWhatWasNotJudged(t *testing.T) {
	slowed := judged([]string{"a", "b"}, 12, "timed=passed both=unsupported")
	slowed.Host.Setup = "the node image is a \x1b[1mstand-in"
	for want, report := range map[string]reports.Report{
		`1 passed, 0 failed, 1 skipped
3 of the suite's 3 promises were not judged (1 unsupported by the tool, 1 left out of the run, 1 passed under a slowdown above 2)
Slowdown: every time limit was multiplied by 12
Set-up: the node image is a stand-in
profile  verdict     core        passed  failed  not judged  unsupported
restart  incomplete  incomplete  0       0       2           1`: slowed,
		`3 passed, 0 failed, 0 skipped
0 of the suite's 3 promises were not judged
profile  verdict     core        passed  failed  not judged  unsupported
restart  conformant  conformant  3       0       0           0`: judged([]string{"a", "b", "c"}, 1, "core=passed timed=passed both=passed"),
		`0 passed, 0 failed, 0 skipped, 1 not run
1 of this run's 1 promises were not judged (1 not run); the report does not list the suite's promises`: {Results: []reports.Result{{Outcome: reports.NotRun}}},
	} {
		if diff := cmp.Diff(want, report.Summary()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMergingKeepsWhatLimitsAVerdict(t *testing.T) {
	day := time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)
	soak, host, inside := judged(nil, 0, "soak/1=passed"), judged([]string{"a"}, 1, "core=passed"), judged([]string{"b", "a"}, 5, "timed=passed")
	soak.Promises, inside.Host.Setup = nil, "a stand-in image"
	soak.Started, host.Started, inside.Started = day.Add(time.Hour), day, day.Add(2*time.Hour)
	runs, err := collect(t, soak, host, inside, inside)
	if err != nil || len(runs) != 1 {
		t.Fatal(runs, err)
	}
	got := runs[0]
	if got.Slowdown != 5 || !slices.Equal(got.Features, []string{"a", "b"}) || !cmp.Equal(got.Promises, host.Promises) || got.Host.Setup != inside.Host.Setup ||
		!got.Started.Equal(day) || !got.LastStarted.Equal(inside.Started) || len(got.Parts()) != 4 {
		t.Errorf("got %+v", got.Report)
	}
	if runs, err := collect(t, soak, judged([]string{}, 1, "core=unsupported")); err != nil || runs[0].Features == nil {
		t.Errorf("having no feature became unknown: %v", err)
	}
}

func TestAProfileIsConformantOnlyIfNoPartSpeaksAgainstIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	outcomes := strings.Fields("passed passed passed passed passed passed passed failed error not-run unsupported")
	conformant := 0
	for range 150 {
		parts := make([]reports.Report, 2)
		for i := range parts {
			results := ""
			for _, id := range []string{"core", "timed", "both"} {
				if random.IntN(5) > 0 {
					results += " " + id + "=" + outcomes[random.IntN(len(outcomes))]
				}
			}
			parts[i] = judged([]string{"a", "b", "c"}, 1+random.IntN(3), results)
		}
		forward, err := collect(t, parts[0], parts[1])
		backward, backErr := collect(t, parts[1], parts[0])
		if err != nil || backErr != nil || !cmp.Equal(forward[0].Profiles(), backward[0].Profiles()) {
			t.Fatalf("the order of %+v matters: %v, %v", parts, err, backErr)
		}
		passed, against := map[string]bool{}, false
		for _, part := range parts {
			against = against || part.Slowdown > 2
			for _, result := range part.Results {
				if against = against || result.Outcome.Bad(); result.Outcome == reports.Passed {
					passed[result.ID] = true
				}
			}
		}
		got := forward[0].Profiles()[0].Verdict
		if (got == reports.Conformant) != (len(passed) == 3 && !against) {
			t.Fatalf("%+v is %s", parts, got)
		}
		if got == reports.Conformant {
			conformant++
		}
	}
	if conformant == 0 {
		t.Error("no case was conformant")
	}
}

func TestJUnitHoldsFeaturesSlowdownAndVerdicts(t *testing.T) {
	report := judged([]string{"a", "b"}, 3, "core=passed")
	report.Host.Setup = "offline"
	content, err := report.JUnit()
	for _, want := range []string{`"features" value="a,b"`, `"slowdown" value="3"`, `"setup" value="offline"`, `"profile.restart" value="incomplete"`, `"profile.restart.core" value="conformant"`} {
		if err != nil || !strings.Contains(string(content), want) {
			t.Errorf("no %s in %s: %v", want, content, err)
		}
	}
}
