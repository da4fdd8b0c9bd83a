package history_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/history"
)

// of takes reports such as "v1 a=passed", in order of time and gap apart. It stores them in a shuffled order.
func of(t *testing.T, gap time.Duration, text string) []history.History {
	t.Helper()
	root, parts := t.TempDir(), strings.Split(text, ";")
	order := rand.New(rand.NewPCG(9, 10)).Perm(len(parts))
	for i, part := range parts {
		words := strings.Fields(part)
		report := reports.Report{
			Subject: reports.Subject{Tool: "t", Driver: "d", ToolVersion: words[0]}, Shards: []int{1}, ShardCount: 1,
			Started: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * gap),
		}
		for _, word := range words[1:] {
			id, outcome, _ := strings.Cut(word, "=")
			result := reports.Result{ID: id, Outcome: reports.Outcome(outcome)}
			if result.Outcome == reports.Flaky {
				result.Runs, result.Passes = 4, 3
			}
			report.Results = append(report.Results, result)
		}
		if err := report.Write(filepath.Join(root, fmt.Sprint(order[i]))); err != nil {
			t.Fatal(err)
		}
	}
	runs, err := reports.Collect(root)
	if err != nil {
		t.Fatal(err)
	}
	return history.Of(runs)
}

func TestFlakes(t *testing.T) {
	for text, want := range map[string]string{
		"v1 a=passed; v1 a=failed; v1 a=failed; v1 a=passed": "2 of 4 passed, 50%",
		"v1 a=passed; v2 a=failed; v3 a=failed; v4 a=passed": "2 of 4 passed, 0%",
		"v1 a=passed; v2 a=failed; v3 a=passed; v4 a=failed": "2 of 4 passed, 25%",
		"v1 a=failed; v1 a=failed":                           "0 of 2 passed, 0%",
		"v1 a=passed; v2 a=flaky":                            "4 of 5 passed, 20%",
		"v1 a=passed; v1 a=not-run; v1 a=passed":             "2 of 2 passed, 0%",
	} {
		row := of(t, 24*time.Hour, text)[0].Rows[0]
		if got := fmt.Sprintf("%d of %d passed, %.0f%%", row.Passes, row.Runs, row.FlakeRate()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestPartsOfOneRunMakeOnePoint(t *testing.T) {
	const first = "v1 a=passed b=unsupported; v1 b=passed"
	if got := of(t, time.Hour, first); got != nil {
		t.Errorf("one run has the history %+v", got)
	}
	got := of(t, time.Hour, first+"; v1 a=passed; v1 b=failed once=passed")[0]
	if len(got.Points) != 2 || len(got.Rows) != 2 || got.Rows[0].ID != "b" || got.Rows[0].Results[1].Outcome != reports.Failed {
		t.Errorf("got %+v", got)
	}
	if got := of(t, 24*time.Hour, first+"; v1 a=passed")[0]; len(got.Points) != 3 {
		t.Errorf("runs on different days share a point: %+v", got.Points)
	}
}
