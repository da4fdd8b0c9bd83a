// Package diff compares two sets of runs, and finds the regressions and the fixes.
package diff

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
)

// Kind says what became of a promise.
type Kind string

// The kinds, in the order in which they are listed.
const (
	// Regression means that the promise passed, and no longer does.
	Regression Kind = "regression"
	// NewFailure means that it ran and did not pass, and had not run before.
	NewFailure Kind = "new-failure"
	// Fix means that it passes, and had run and not passed.
	Fix Kind = "fix"
	// Changed is any other difference in outcome.
	Changed Kind = "changed"
)

// Missing is the outcome of a promise that a run does not have.
const Missing reports.Outcome = "missing"

// Diff holds a comparison for each tool and driver on either side.
type Diff struct {
	Regressions int          `json:"regressions"`
	NewFailures int          `json:"newFailures"`
	Fixes       int          `json:"fixes"`
	Runs        []Comparison `json:"runs"`
}

// Comparison is of one tool and driver. Old or New is nil if only the other side has the run.
type Comparison struct {
	Name     string          `json:"name"`
	Old      *Side           `json:"old,omitempty"`
	New      *Side           `json:"new,omitempty"`
	Changes  []Change        `json:"changes"`
	Profiles []ProfileChange `json:"profiles,omitempty"`
	// StillFailing are the promises that ran and did not pass on either side.
	StillFailing []string `json:"stillFailing,omitempty"`
}

// Side says what one of the two runs tested.
type Side struct {
	reports.Subject
	Started  time.Time `json:"started"`
	Slowdown int       `json:"slowdown,omitempty"`
	Dirs     []string  `json:"dirs"`
}

// Change is a promise whose outcome differs. Message and Rerun are those of the new result.
type Change struct {
	ID      string          `json:"id"`
	Kind    Kind            `json:"kind"`
	Old     reports.Outcome `json:"old"`
	New     reports.Outcome `json:"new"`
	Message string          `json:"message,omitempty"`
	Rerun   string          `json:"rerun,omitempty"`
}

// ProfileChange is a profile whose verdict differs.
type ProfileChange struct {
	Name string          `json:"name"`
	Old  reports.Verdict `json:"old"`
	New  reports.Verdict `json:"new"`
}

// Compare pairs the runs by tool and driver, whatever their versions. With partial, it ignores what the new runs left out.
func Compare(before, after []reports.Run, partial bool) (Diff, error) {
	pairs, err := match(before, after)
	if err != nil {
		return Diff{}, err
	}
	var d Diff
	for _, p := range pairs {
		if partial && p.after == nil {
			continue
		}
		c := p.compare(partial)
		d.Runs = append(d.Runs, c)
		d.Regressions += c.count(Regression)
		d.NewFailures += c.count(NewFailure)
		d.Fixes += c.count(Fix)
	}
	return d, nil
}

func (c Comparison) count(kind Kind) (count int) {
	for _, change := range c.Changes {
		if change.Kind == kind {
			count++
		}
	}
	return count
}

type pair struct {
	name          string
	before, after *reports.Run
}

func match(before, after []reports.Run) ([]pair, error) {
	// The Kubernetes version tells runs apart only where a side has several, so that an upgrade can be compared too.
	name := func(run reports.Run) string {
		for _, side := range [][]reports.Run{before, after} {
			if slices.ContainsFunc(side, func(a reports.Run) bool {
				return a.Name() == run.Name() && slices.ContainsFunc(side, func(b reports.Run) bool { return b.Name() == a.Name() && b.KubernetesVersion != a.KubernetesVersion })
			}) {
				return run.Name() + ", Kubernetes " + cmp.Or(run.KubernetesVersion, "unknown")
			}
		}
		return run.Name()
	}
	var pairs []pair
	for n, run := range slices.Concat(before, after) {
		i := slices.IndexFunc(pairs, func(p pair) bool { return p.name == name(run) })
		if i < 0 {
			i, pairs = len(pairs), append(pairs, pair{name: name(run)})
		}
		place := &pairs[i].after
		if n < len(before) {
			place = &pairs[i].before
		}
		if *place != nil {
			return nil, fault.New(fault.BadInput, "%s and %s hold different versions of %s, or of the suite", (*place).Dirs[0], run.Dirs[0], reports.Plain(run.Name())).
				Advise("Give directories that hold one version each.")
		}
		*place = &run
	}
	if !slices.ContainsFunc(pairs, func(p pair) bool { return p.before != nil && p.after != nil }) {
		return nil, fault.New(fault.BadInput, "the old and the new reports have no tool and driver in common").
			Advise("To see different tools or drivers side by side, use 'drydock-conformance report'.")
	}
	return pairs, nil
}

func describe(run *reports.Run) (reports.Report, *Side) {
	if run == nil {
		return reports.Report{}, nil
	}
	return run.Report, &Side{run.Subject, run.Started, run.Slowdown, run.Dirs}
}

func (p pair) compare(partial bool) Comparison {
	before, oldSide := describe(p.before)
	after, newSide := describe(p.after)
	c := Comparison{Name: p.name, Old: oldSide, New: newSide, Changes: []Change{}}
	var ids []string
	for _, result := range slices.Concat(before.Results, after.Results) {
		ids = append(ids, result.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		was, is := before.Result(id), after.Result(id)
		if was.Outcome.Bad() && is.Outcome.Bad() {
			c.StillFailing = append(c.StillFailing, id)
		}
		if was.Outcome == is.Outcome || (partial && is.LeftOut()) {
			continue
		}
		change := Change{ID: id, Kind: Changed, Old: cmp.Or(was.Outcome, Missing), New: cmp.Or(is.Outcome, Missing), Message: is.Message}
		switch {
		case is.Outcome == "" && before.Lists(id) && len(after.Promises) > 0 && !after.Lists(id):
			change.Message = "the suite no longer has this promise"
		case is.Outcome == "" && strings.HasPrefix(id, reports.Soak) && slices.ContainsFunc(after.Results, isSoak):
			change.Message = "the new soak has another seed or length"
		case was.Outcome == reports.Passed:
			change.Kind = Regression
		case was.Outcome.Bad() && is.Outcome == reports.Passed:
			change.Kind = Fix
		case !was.Outcome.Bad() && is.Outcome.Bad():
			change.Kind = NewFailure
		}
		if is.Outcome.Bad() {
			change.Rerun = is.Rerun
		}
		c.Changes = append(c.Changes, change)
	}
	order := []Kind{Regression, NewFailure, Fix, Changed}
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	c.Profiles = profileChanges(before.Profiles(), after.Profiles(), partial)
	return c
}

func isSoak(result reports.Result) bool { return strings.HasPrefix(result.ID, reports.Soak) }

func profileChanges(before, after []reports.Profile, partial bool) (changes []ProfileChange) {
	for _, is := range after {
		i := slices.IndexFunc(before, func(p reports.Profile) bool { return p.Name == is.Name })
		if i >= 0 && before[i].Verdict != is.Verdict && (!partial || is.Verdict != reports.Incomplete) {
			changes = append(changes, ProfileChange{is.Name, before[i].Verdict, is.Verdict})
		}
	}
	return changes
}
