package diff_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/diff"
)

// runs builds runs from text such as "native v1 k1 a=passed; docker v1 k1 a=failed". An ID alone is a promise that the suite lists.
func runs(text string) (all []reports.Run) {
	for part := range strings.SplitSeq(text, ";") {
		words := strings.Fields(part)
		run := reports.Run{Dirs: []string{"dir-" + words[1]}}
		run.Subject = reports.Subject{Tool: "t", Driver: words[0], ToolVersion: words[1], KubernetesVersion: words[2]}
		for _, word := range words[3:] {
			switch id, outcome, ran := strings.Cut(word, "="); {
			case outcome == "no-test-host":
				run.Results = append(run.Results, reports.Result{ID: id, Outcome: reports.Unsupported, Message: reports.NeedsTestHost})
			case ran:
				run.Results = append(run.Results, reports.Result{ID: id, Outcome: reports.Outcome(outcome)})
			default:
				run.Promises = append(run.Promises, reports.Promise{ID: id, Profile: "p"})
			}
		}
		all = append(all, run)
	}
	return all
}

func changes(t *testing.T, before, after string, partial bool) string {
	t.Helper()
	d, err := diff.Compare(runs(before), runs(after), partial)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range d.Runs {
		for _, change := range run.Changes {
			got = append(got, fmt.Sprint(change.ID, " ", change.Kind))
		}
	}
	return strings.Join(got, ", ")
}

func TestKinds(t *testing.T) {
	for _, c := range []struct{ before, after, want, partial string }{
		{"a=passed", "a=passed", "", ""},
		{"a=passed", "a=failed", "a regression", "a regression"},
		{"a=passed", "a=flaky", "a regression", "a regression"},
		{"a=passed", "a=error", "a regression", "a regression"},
		{"a=passed", "a=not-run", "a regression", "a regression"},
		{"a=passed", "a=unsupported", "a regression", "a regression"},
		{"a=passed", "a=no-test-host", "a regression", ""},
		{"a=passed", "", "a regression", ""},
		{"a a=passed", "a", "a regression", ""},
		{"a a=passed", "", "a regression", ""},
		{"a a=passed", "b", "a changed", ""},
		{"b selfcheck/a=passed", "b", "selfcheck/a regression", ""},
		{"soak/1=passed", "soak/2=passed", "soak/1 changed, soak/2 changed", "soak/2 changed"},
		{"soak/1=passed", "", "soak/1 regression", ""},
		{"a=failed b=flaky", "a=passed b=passed", "a fix, b fix", "a fix, b fix"},
		{"a=unsupported", "a=failed b=failed", "a new-failure, b new-failure", "a new-failure, b new-failure"},
		{"a=failed", "", "a changed", ""},
		{"a=flaky", "a=failed", "a changed", "a changed"},
	} {
		for partial, want := range map[bool]string{false: c.want, true: c.partial} {
			if got := changes(t, "d v1 k1 "+c.before, "d v2 k2 "+c.after, partial); got != want {
				t.Errorf("%q to %q, partial %t: got %q, want %q", c.before, c.after, partial, got, want)
			}
		}
	}
}

func TestRunsArePairedByToolAndDriver(t *testing.T) {
	for _, c := range []struct{ before, after, want, partial string }{
		{"d v1 k a=passed; e v1 k a=failed", "e v2 k a=failed; d v2 k a=passed", "", ""},
		{"d v1 k a=passed; e v1 k b=passed", "d v2 k a=passed; f v2 k c=failed", "b regression, c new-failure", "c new-failure"},
		{"d v1 k1 a=passed; d v1 k2 a=failed", "d v2 k2 a=passed", "a regression, a fix", "a fix"},
	} {
		for partial, want := range map[bool]string{false: c.want, true: c.partial} {
			if got := changes(t, c.before, c.after, partial); got != want {
				t.Errorf("%q to %q, partial %t: got %q, want %q", c.before, c.after, partial, got, want)
			}
		}
	}
	for says, before := range map[string]string{"dir-v0 and dir-v1 hold different versions": "d v0 k; d v1 k", "in common": "e v1 k"} {
		_, err := diff.Compare(runs(before), runs("d v2 k"), false)
		if reason, _ := fault.Explain(err); !reason.IsInput() || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestEachLostPassIsARegressionAndEachFixIsOneBackwards(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	outcomes := strings.Fields("passed passed failed flaky error unsupported not-run")
	for range 500 {
		sides := [2]string{"d v1 k", "d v2 k"}
		for i := range sides {
			for _, id := range random.Perm(6)[:random.IntN(7)] {
				sides[i] += fmt.Sprintf(" %d=%s", id, outcomes[random.IntN(len(outcomes))])
			}
		}
		lost := 0
		for word := range strings.FieldsSeq(sides[0]) {
			if strings.HasSuffix(word, "=passed") && !strings.Contains(sides[1], word) {
				lost++
			}
		}
		forward, err := diff.Compare(runs(sides[0]), runs(sides[1]), false)
		backward, backErr := diff.Compare(runs(sides[1]), runs(sides[0]), true)
		if err != nil || backErr != nil || forward.Regressions != lost || forward.Fixes > backward.Regressions {
			t.Fatalf("%q: %+v, and backwards %+v (%v, %v)", sides, forward, backward, err, backErr)
		}
	}
}

func TestText(t *testing.T) {
	before, after := runs("d v1 k z a=failed b=failed z=passed"), runs("d v2 k z a=passed b=failed z=failed")
	before[0].Started, after[0].Started = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	after[0].Slowdown, after[0].Results[2].Message, after[0].Results[2].Rerun = 3, "data \x1b[31mwas lost\nmore", "again"
	d, err := diff.Compare(before, after, false)
	if text := cmp.Diff(`t on d
  old: v1, Kubernetes k, suite unknown, 2026-01-02 00:00 UTC
  new: v2, Kubernetes k, suite unknown, 2026-01-01 00:00 UTC, slowdown 3
  The new run began before the old one. Check the order of the arguments.
  REGRESSION   z                          passed -> failed
      data was lost
      Rerun: again
  fix          a                          failed -> passed
  profile      p                          conformant -> not conformant
  Still failing: b

Regressions: 1, new failures: 0, fixes: 1
`, d.Text()); err != nil || text != "" {
		t.Error(err, text)
	}
}
