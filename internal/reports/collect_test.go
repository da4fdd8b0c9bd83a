package reports_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/internal/reports"
)

func write(t *testing.T, dir, driver string, shard, shards int, results ...reports.Result) {
	t.Helper()
	report := reports.Report{Subject: reports.Subject{Tool: "tool", Driver: driver}, Shards: []int{shard}, ShardCount: shards, Results: results}
	if err := report.Write(dir); err != nil {
		t.Fatal(err)
	}
}

func TestCollectJoinsShardsAndRunsBySubject(t *testing.T) {
	root := t.TempDir()
	failed := result("a/twice", reports.Core, reports.Failed)
	failed.Evidence = "evidence/a-twice"
	write(t, root+"/ci/one", "native", 1, 2, result("a/twice", reports.Core, reports.Passed))
	write(t, root+"/ci/two", "native", 2, 2, result("a/host", reports.Core, reports.Unsupported))
	write(t, root+"/inside", "native", 1, 1, result("a/host", reports.Core, reports.Passed), failed)
	write(t, root+"/other", "docker", 1, 1, result("a/host", reports.Core, reports.Passed))

	runs, err := reports.Collect(root, root+"/other")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range runs {
		for _, r := range run.Results {
			got = append(got, strings.TrimSpace(strings.Join([]string{run.Driver, r.ID, string(r.Outcome), r.Evidence, run.Evidence[r.ID]}, " ")))
		}
	}
	if diff := cmp.Diff([]string{
		"docker a/host passed", "native a/host passed", "native a/twice flaky evidence/a-twice " + filepath.Join(root, "inside/evidence/a-twice"),
	}, got); diff != "" || runs[0].Results[0].Runs != 0 {
		t.Errorf("%s%+v", diff, runs[0].Results)
	}
}

func TestCollectNamesWhatItCannotUse(t *testing.T) {
	root := t.TempDir()
	write(t, root+"/shard/one", "native", 1, 2)
	write(t, root+"/lost/one", "native", 1, 1)
	if err := os.Remove(root + "/lost/one/" + reports.JSONFile); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{root + "/shard", root + "/lost", root + "/absent", t.TempDir()} {
		if _, err := reports.Collect(dir); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestOnlyWhatAlwaysPassedIsPassedInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := []reports.Outcome{reports.Passed, reports.Failed, reports.Errored, reports.Unsupported, reports.NotRun}
	for range 2000 {
		outcomes := make([]reports.Outcome, 1+random.IntN(5))
		for i := range outcomes {
			outcomes[i] = all[random.IntN(len(all))]
		}
		joined := reports.Result{Outcome: outcomes[0]}
		for _, outcome := range outcomes[1:] {
			joined = joined.And(reports.Result{Outcome: outcome})
		}
		want := reports.Flaky
		if !slices.Contains(outcomes, reports.Passed) || !slices.ContainsFunc(outcomes, reports.Outcome.Bad) {
			strongest := []reports.Outcome{reports.Passed, reports.Failed, reports.Errored, reports.NotRun, reports.Unsupported}
			want = strongest[slices.IndexFunc(strongest, func(o reports.Outcome) bool { return slices.Contains(outcomes, o) })]
		}
		if joined.Outcome != want {
			t.Fatalf("%v join to %s, want %s", outcomes, joined.Outcome, want)
		}
	}
}
