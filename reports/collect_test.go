package reports_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/reports"
)

func write(t *testing.T, dir, driver string, shard, shards int, results ...reports.Result) {
	t.Helper()
	report := reports.Report{Subject: reports.Subject{Tool: "tool", Driver: driver}, Shards: []int{shard}, ShardCount: shards, Results: results}
	if err := report.Write(dir); err != nil {
		t.Fatal(err)
	}
}

// collect writes the reports so that Collect finds them in the order given, and calls it.
func collect(t *testing.T, parts ...reports.Report) ([]reports.Run, error) {
	t.Helper()
	root := t.TempDir()
	for i, part := range parts {
		if err := part.Write(filepath.Join(root, strconv.Itoa(i))); err != nil {
			t.Fatal(err)
		}
	}
	return reports.Collect(root)
}

func TestCollectNeedsEveryShardOfOneRunOnce(t *testing.T) {
	shard := func(number int, driver, id string) reports.Report {
		return reports.Report{
			Subject: reports.Subject{Tool: "tool", Driver: driver}, Shards: []int{number}, ShardCount: 2,
			Results: []reports.Result{result(id, reports.Core, reports.Passed)},
		}
	}
	first := shard(1, "native", "a/1")
	if runs, err := collect(t, shard(2, "native", "a/2"), first); err != nil || runs[0].Counts() != "2 passed, 0 failed, 0 skipped" {
		t.Errorf("got %+v, %v", runs, err)
	}
	for what, shards := range map[string][]reports.Report{
		"missing": {first}, "twice": {first, shard(1, "native", "a/2")},
		"another driver": {first, shard(2, "qemu", "a/2")}, "overlapping": {first, shard(2, "native", "a/1")},
	} {
		if _, err := collect(t, shards...); err == nil {
			t.Errorf("%s: merged", what)
		}
	}
}

func TestAnUnknownKubernetesDoesNotJoinTwoKnownOnes(t *testing.T) {
	on := func(version string) reports.Report {
		return reports.Report{
			Subject: reports.Subject{Tool: "tool", Driver: "native", KubernetesVersion: version}, Shards: []int{1}, ShardCount: 1,
			Results: []reports.Result{result("a/1", reports.Core, reports.Passed)},
		}
	}
	if runs, err := collect(t, on(""), on("v1"), on("v2")); err != nil || len(runs) != 2 {
		t.Errorf("got %+v, %v", runs, err)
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

func TestTheImageOriginSurvivesAMergeAndReachesJUnit(t *testing.T) {
	for origins, want := range map[[3]string]string{
		{"", "", ""}: "", {"", "compiled", ""}: "compiled", {"downloaded", "", "downloaded"}: "downloaded",
		{"compiled", "downloaded", "compiled"}: reports.MixedOrigins,
	} {
		var shards []reports.Report
		for i, origin := range origins {
			shards = append(shards, reports.Report{Subject: reports.Subject{Tool: "tool", Driver: "native"}, ImageOrigin: origin, Shards: []int{i + 1}, ShardCount: 3})
		}
		runs, err := collect(t, shards...)
		if err != nil || len(runs) != 1 || runs[0].ImageOrigin != want {
			t.Fatalf("%q: got %+v, %v", origins, runs, err)
		}
		junit, err := runs[0].JUnit()
		if err != nil || strings.Contains(string(junit), `name="imageOrigin" value="`+want+`"`) != (want != "") {
			t.Errorf("%q: %v\n%s", origins, err, junit)
		}
	}
}
