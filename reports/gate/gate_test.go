package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/gate"
)

const stored = "testdata/v1.yaml"

func now() time.Time { return time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC) }

func release(version string) gate.Release {
	return gate.Release{Tool: "drydock", Version: version, SuiteVersion: "v5", Promises: []string{"a/known", "a/one", "a/two"}, Now: now()}
}

// blocksOnly reports whether the one block says want, or there is none and want is empty.
func blocksOnly(blocks []gate.Finding, want string) bool {
	if want == "" {
		return blocks == nil
	}
	return len(blocks) == 1 && strings.Contains(blocks[0].String(), want)
}

// run builds a Run from results that are written as ID=OUTCOME.
func run(driver, results string) reports.Run {
	driver, standIn, _ := strings.Cut(driver, "+")
	r := reports.Run{Dirs: []string{"dir"}, Report: reports.Report{Subject: reports.Subject{Tool: "drydock", ToolVersion: "v2", Driver: driver, StandIn: standIn}}}
	r.SuiteVersion, r.Started, r.Shards, r.ShardCount = "v5", now(), []int{1}, 1
	for result := range strings.FieldsSeq(results) {
		id, outcome, _ := strings.Cut(result, "=")
		r.Results = append(r.Results, reports.Result{ID: id, Outcome: reports.Outcome(outcome), Message: "it is slow"})
	}
	return r
}

func load(t testing.TB, content string) (gate.Baseline, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my-baseline")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return gate.Load(path)
}

// source returns the stored baseline, with a pattern for its known failure.
func source(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile(stored)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(content), "        reason:", "        message: slow\n        reason:", 1)
}

func TestFormatOneOpensWhole(t *testing.T) {
	baseline, err := gate.Load(stored)
	if err != nil {
		t.Fatal(err)
	}
	first := baseline.Runs[0]
	if known := first.KnownFailures[0]; len(baseline.Runs) != 2 || len(first.MustPass) != 3 || known.ID != "a/known" || known.Reason == "" || known.Expires != "2027-03-01" {
		t.Errorf("got %+v", baseline.Runs)
	}
}

func TestEachRule(t *testing.T) {
	baseline, err := load(t, source(t))
	if err != nil {
		t.Fatal(err)
	}
	const rest = "a/known=failed a/one=passed "
	good := run("virtualbox", rest+"a/two=passed")
	one := func(results string) []reports.Run { return []reports.Run{run("virtualbox", results)} }
	old := run("vmware", "a/one=passed")
	old.ToolVersion = "v1"
	for what, c := range map[string]struct {
		runs         []reports.Run
		version, day string
		partial      bool
		blocks       string
	}{
		"as the baseline":          {runs: []reports.Run{good}, version: "v2"},
		"fails":                    {runs: one(rest + "a/two=failed"), blocks: "a/two must pass, but its outcome is failed"},
		"errs":                     {runs: one(rest + "a/two=error"), blocks: "a/two must pass, but its outcome is error"},
		"is unsupported":           {runs: one(rest + "a/two=unsupported"), blocks: "a/two must pass, but its outcome is unsupported"},
		"is flaky":                 {runs: one(rest + "a/two=flaky"), blocks: "a/two must pass, but its outcome is flaky"},
		"was not run":              {runs: one(rest + "a/two=not-run"), blocks: "a/two must pass, but its outcome is not-run"},
		"is missing":               {runs: one(rest), blocks: "a/two must pass, but its outcome is missing"},
		"a new failure":            {runs: one(rest + "a/two=passed a/new=failed"), blocks: "a/new is not a known failure"},
		"a new skip":               {runs: one(rest + "a/two=passed a/new=unsupported")},
		"a known one is left out":  {runs: one("a/one=passed a/two=passed"), blocks: "a/known must pass, but its outcome is missing"},
		"a known one is skipped":   {runs: one("a/known=unsupported a/one=passed a/two=passed"), blocks: "a/known must pass, but its outcome is unsupported"},
		"no required report":       {runs: []reports.Run{run("vmware", "a/one=passed")}, blocks: "virtualbox: it is required"},
		"an optional one fails":    {runs: []reports.Run{good, run("vmware", "a/one=failed")}, blocks: "vmware: a/one must pass"},
		"an unlisted one fails":    {runs: []reports.Run{good, run("qemu", "a/one=failed")}},
		"another version":          {runs: []reports.Run{good}, version: "v3", blocks: "dir is of version v2, not v3"},
		"mixed versions":           {runs: []reports.Run{good, old}, blocks: "dir is of version v1, not v2"},
		"a stand-in":               {runs: []reports.Run{run("virtualbox+qemu", rest+"a/two=passed")}, blocks: "virtualbox: the report is of a stand-in"},
		"an optional stand-in":     {runs: []reports.Run{good, run("vmware+qemu", "a/one=passed")}, blocks: "vmware: the report is of a stand-in"},
		"a stand-in beside it":     {runs: []reports.Run{good, run("virtualbox+qemu", "a/one=failed")}},
		"the excuse's last day":    {runs: []reports.Run{good}, day: "2027-03-01"},
		"the excuse has expired":   {runs: []reports.Run{good}, day: "2027-03-02", blocks: "known failure until 2027-03-01, and is still failed"},
		"expired, but it passes":   {runs: one("a/known=passed a/one=passed a/two=passed"), day: "2027-03-02"},
		"partial":                  {runs: []reports.Run{run("vmware", "a/one=passed")}, partial: true},
		"partial, with a failure":  {runs: one("a/one=passed a/two=failed"), partial: true, blocks: "a/two must pass"},
		"partial, and nothing ran": {runs: one(""), partial: true, blocks: "no run that the baseline lists"},
	} {
		release := release(c.version)
		if release.Partial = c.partial; c.day != "" {
			release.Now, _ = time.Parse(time.DateOnly, c.day)
		}
		if got := baseline.Judge(c.runs, release).Blocks; !blocksOnly(got, c.blocks) {
			t.Errorf("%s: got %q, want %q", what, got, c.blocks)
		}
	}
}

func TestBadBaselinesAreRefusedByName(t *testing.T) {
	whole := source(t)
	bad := []string{
		`{"version": 1, "tool": "drydock", "results": []}`, "runs: []\nversion: 1\n", whole + "---\n" + whole,
		strings.Replace(whole, "version: 1", "version: 2", 1),
		"version: 1\n" + strings.Replace(whole, "version: 1", "", 1),
		strings.Replace(whole, "mustPass", "mustpass", 1),
		strings.Replace(whole, "    required: true\n", "", 1),
		strings.Replace(whole, "vmware", "virtualbox", 1),
		strings.Replace(whole, "vmware", "VMware", 1),
		strings.Replace(whole, "The controller is slow to start.", "' '", 1),
		strings.Replace(whole, "        expires: 2027-03-01\n", "", 1),
		strings.Replace(whole, "2027-03-01", "1/3/2027", 1),
	}
	for length := range len(whole) - 1 {
		bad = append(bad, whole[:length])
	}
	for _, content := range bad {
		_, err := load(t, content)
		if reason, _ := fault.Explain(err); !reason.IsInput() || !strings.Contains(err.Error(), "my-baseline") {
			t.Errorf("got %v for:\n%s", err, content)
		}
	}
}

func TestUpdateOnlyAddsLines(t *testing.T) {
	whole := source(t)
	want := strings.Replace(whole, "      - a/two\n", "      - a/three\n      - a/two\n", 1)
	want = strings.Replace(want, "version: 1", "  - tool: drydock\n    driver: vmware\n    standIn: true\n    required: false\n    mustPass:\n      - a/one\nversion: 1", 1)
	runs := []reports.Run{run("virtualbox", "a/three=passed a/two=failed a/four=flaky"), run("vmware+qemu", "a/one=passed")}
	for _, content := range []string{whole, "\uFEFF" + strings.ReplaceAll(whole, "\n", "\r\n"), want} {
		baseline, err := load(t, content)
		if err != nil {
			t.Fatal(err)
		}
		got, err := baseline.Update(runs)
		if diff := cmp.Diff(want, string(got)); diff != "" || err != nil {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestANewBaselineLetsItsOwnRunsThrough(t *testing.T) {
	runs := []reports.Run{run("native", "a/two=passed a/one=passed a/skip=unsupported"), run("qemu", "a/one=passed")}
	content, err := gate.Baseline{}.Update(runs)
	baseline, loadErr := load(t, string(content))
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	if all, one := baseline.Judge(runs, release("")).Blocks, baseline.Judge(runs[:1], release("")).Blocks; all != nil || len(one) != 1 {
		t.Errorf("with both runs: %q; with one: %q", all, one)
	}
}

func FuzzUpdateKeepsWhatItLoaded(f *testing.F) {
	f.Add(source(f))
	f.Add("runs: [{tool: a, driver: b, required: yes, mustPass: &all [x]}, {tool: drydock, driver: vmware, required: no, mustPass: *all}]\nversion: 1")
	f.Add("runs:\n- {tool: drydock, driver: vmware, required: no, mustPass: }\nversion: 1")
	f.Fuzz(func(t *testing.T, content string) {
		before, err := load(t, content)
		if err != nil {
			return
		}
		updated, err := before.Update([]reports.Run{run("vmware", "z/new=passed")})
		if err != nil {
			return
		}
		after, err := load(t, string(updated))
		if err != nil {
			t.Fatalf("%v:\n%s", err, updated)
		}
		for i, entry := range before.Runs {
			if slices.ContainsFunc(entry.MustPass, func(id string) bool { return !slices.Contains(after.Runs[i].MustPass, id) }) {
				t.Errorf("%q became %q", entry.MustPass, after.Runs[i].MustPass)
			}
		}
	})
}
