package runner_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/runner"
)

func promises() []promise.Promise {
	return []promise.Promise{
		{ID: "a/one", Profile: "a", Level: reports.Core}, {ID: "a/two", Profile: "a", Level: reports.Extended},
		{ID: "b/one", Profile: "b", Level: reports.Core, Needs: []tool.Feature{tool.SSH}},
	}
}

func selection(t *testing.T, level, focus, shard string) runner.Selection {
	t.Helper()
	s, err := runner.Select(runner.Filter{Level: level, Focus: focus, Shard: shard}, promises())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func ids(s runner.Selection) (list []string) {
	for _, p := range s.From(promises()) {
		list = append(list, p.ID)
	}
	return list
}

func TestSelection(t *testing.T) {
	if got := ids(selection(t, "core", "", "1/1")); !slices.Equal(got, []string{"a/one", "b/one"}) {
		t.Errorf("core: %v", got)
	}
	if got := ids(selection(t, "core", "two$", "1/1")); !slices.Equal(got, []string{"a/two"}) {
		t.Errorf("a focus should match any level: %v", got)
	}
	for count := 1; count <= 5; count++ {
		var all []string
		for shard := 1; shard <= count; shard++ {
			all = append(all, ids(selection(t, "all", "", fmt.Sprintf("%d/%d", shard, count)))...)
		}
		if slices.Sort(all); !slices.Equal(all, []string{"a/one", "a/two", "b/one"}) {
			t.Errorf("%d shards hold %v", count, all)
		}
	}
	for _, bad := range [][3]string{{"some", "", "1/1"}, {"all", "(", "1/1"}, {"all", "", "0/2"}, {"all", "", "3/2"}, {"all", "", "1"}, {"all", "", "1/2/3"}} {
		if _, err := runner.Select(runner.Filter{Level: bad[0], Focus: bad[1], Shard: bad[2]}, promises()); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestSkipProfileAndIDsNarrowARun(t *testing.T) {
	for want, filter := range map[string]runner.Filter{
		"a/two":       {Level: "all", Skip: "one"},
		"a/one":       {Level: "core", Profiles: []string{"a"}},
		"a/two b/one": {Level: "core", IDs: []string{"b/one", "a/two", "gone/one"}},
		"":            {Level: "all", IDs: []string{}},
	} {
		filter.Shard = "1/1"
		if s, err := runner.Select(filter, promises()); err != nil || strings.Join(ids(s), " ") != want {
			t.Errorf("%+v picks %v: %v", filter, ids(s), err)
		}
	}
	for _, bad := range []runner.Filter{{Level: "all", Shard: "1/1", Skip: "("}, {Level: "all", Shard: "1/1", Profiles: []string{"c"}}} {
		if _, err := runner.Select(bad, promises()); err == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
}

// fakeTool declares nothing. The specs' process is a shell, so none of its other methods is called.
type fakeTool struct {
	tool.Tool
	prepare func() error
	deleted *int
}

func (fakeTool) Describe(context.Context) (tool.Info, error)     { return tool.Info{Version: "v0"}, nil }
func (f fakeTool) Prepare(context.Context, []tool.Feature) error { return f.prepare() }
func (f fakeTool) Delete(context.Context) error                  { *f.deleted++; return nil }

func TestReportsAreWrittenHoweverTheRunEnds(t *testing.T) {
	cache := t.TempDir()
	for what, c := range map[string]struct {
		prepare func(cancel func()) error
		want    []reports.Outcome
		says    string
		deletes int
	}{
		"set-up fails": {
			prepare: func(func()) error { return errors.New("no compiler") },
			want:    []reports.Outcome{reports.Errored, reports.Errored, reports.Errored}, says: "no compiler",
		},
		"interrupted": {
			prepare: func(cancel func()) error { cancel(); return context.Canceled },
			want:    []reports.Outcome{reports.NotRun, reports.NotRun, reports.NotRun}, says: "ended before",
		},
		"specs are killed": {
			prepare: func(func()) error { return nil },
			want:    []reports.Outcome{reports.Errored, reports.Errored, reports.Unsupported}, says: "killed", deletes: 2,
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		deleted := 0
		r := runner.Runner{
			Subject: reports.Subject{Tool: "t", Driver: "d"},
			NewTool: func(*tool.Sandbox) tool.Tool {
				return fakeTool{prepare: func() error { return c.prepare(cancel) }, deleted: &deleted}
			},
			Workload:    func(context.Context) (string, error) { return "unused.tar", nil },
			SpecCommand: []string{"sh", "-c", "kill -KILL $$"}, Parallel: 1,
			Cache: cache, ReportDir: t.TempDir(), Out: io.Discard, Progress: io.Discard,
		}
		_, _ = r.Run(ctx, promises(), selection(t, "all", "", "1/1"))
		cancel()

		report, err := reports.Read(r.ReportDir)
		var got []reports.Outcome
		for _, result := range report.Results {
			got = append(got, result.Outcome)
		}
		junit, _ := os.ReadFile(filepath.Join(r.ReportDir, reports.JUnitFile))
		if err != nil || !slices.Equal(got, c.want) || !strings.Contains(string(junit), c.says) {
			t.Errorf("%s: outcomes %v (%v):\n%s", what, got, err, junit)
		}
		if left, _ := os.ReadDir(filepath.Join(cache, "runs")); deleted != c.deletes || len(left) > 0 {
			t.Errorf("%s: %d deletes, and %v left", what, deleted, left)
		}
	}
}

func TestASpecThatPassesSometimesIsFlakyAndCanBeKept(t *testing.T) {
	deleted := 0
	newTool := func(*tool.Sandbox) tool.Tool {
		return fakeTool{prepare: func() error { return nil }, deleted: &deleted}
	}
	r := runner.Runner{
		NewTool: newTool, Workload: func(context.Context) (string, error) { return "unused.tar", nil },
		SpecCommand: []string{"sh", "testdata/flaky.sh", filepath.Join(t.TempDir(), "ran")}, Repeat: 2, KeepFailed: true,
		Cache: t.TempDir(), ReportDir: t.TempDir(), Out: io.Discard, Progress: io.Discard, Rerun: "again --focus=",
	}
	report, err := r.Run(t.Context(), promises(), selection(t, "all", "a/one", "1/1"))
	got := report.Results[0]
	if err != nil || got.Outcome != reports.Flaky || got.Runs != 2 || got.Passes != 1 || got.Rerun != "again --focus='^a/one$'" || report.Problems() == nil {
		t.Errorf("got %+v, %v", got, err)
	}
	kept, _ := filepath.Glob(filepath.Join(r.Cache, "runs", "*"))
	if len(kept) != 1 || deleted != 1 || !strings.Contains(got.Message, "discard "+kept[0]) {
		t.Fatalf("%d deletes, %v kept, and the message is %q", deleted, kept, got.Message)
	}
	err = runner.Discard(t.Context(), kept[0], func(string) (func(*tool.Sandbox) tool.Tool, error) { return newTool, nil })
	if _, statErr := os.Stat(kept[0]); err != nil || statErr == nil || deleted != 2 {
		t.Errorf("discard: %v, after %d deletes", err, deleted)
	}
}

type cancelling struct{ cancel func() }

func (c cancelling) Write(line []byte) (int, error) { c.cancel(); return len(line), nil }

func TestRepeatsThatWereCutShortAreNoPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := runner.Runner{
		NewTool:     func(*tool.Sandbox) tool.Tool { return fakeTool{prepare: func() error { return nil }, deleted: new(0)} },
		Workload:    func(context.Context) (string, error) { return "unused.tar", nil },
		SpecCommand: []string{"sh", "testdata/flaky.sh", filepath.Join(t.TempDir(), "ran")}, Repeat: 2,
		Cache: t.TempDir(), ReportDir: t.TempDir(), Out: cancelling{cancel}, Progress: io.Discard,
	}
	report, _ := r.Run(ctx, promises(), selection(t, "all", "a/one", "1/1"))
	if got := report.Results[0]; got.Outcome != reports.NotRun || !strings.Contains(got.Message, "1 of 2") {
		t.Errorf("got %+v", got)
	}
}
