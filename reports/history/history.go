// Package history follows each promise through the dated runs of one tool and driver.
package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drydock/drydock/reports"
)

// History is that of one tool and driver, over all their versions.
type History struct {
	Name string
	// Points are in order of time.
	Points []Point
	// Rows are the promises that ran more than once, the flakiest first.
	Rows []Row
}

// Point is one run. Reports that follow each other and repeat no promise, as shards do, make one point.
type Point struct {
	reports.Subject
	Started time.Time

	results map[string]reports.Result
}

// Row is the history of one promise.
type Row struct {
	ID string
	// Results has one for each point. Its Outcome is empty where the spec did not run.
	Results []reports.Result
	// Runs includes repeats. Flakes are the runs that did not pass although the same version passed
	// too, or although the points before and after passed. A failure that came and stayed is no flake.
	Runs, Passes, Flakes int
}

// FlakeRate is in percent.
func (r Row) FlakeRate() float64 { return 100 * float64(r.Flakes) / float64(r.Runs) }

// Of returns a history for each tool and driver that has a promise in more than one dated report.
func Of(runs []reports.Run) []History {
	parts := map[string][]reports.Report{}
	for _, run := range runs {
		for _, part := range run.Parts() {
			if !part.Started.IsZero() {
				part.Subject = run.Subject // A shard that started no cluster may not know the Kubernetes version.
				parts[run.Name()] = append(parts[run.Name()], part.Report)
			}
		}
	}
	var histories []History
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		h := History{Name: name, Points: points(parts[name])}
		if h.Rows = rows(h.Points); h.Rows != nil {
			histories = append(histories, h)
		}
	}
	return histories
}

func points(parts []reports.Report) (all []Point) {
	slices.SortStableFunc(parts, func(a, b reports.Report) int { return a.Started.Compare(b.Started) })
	for _, part := range parts {
		ran := slices.DeleteFunc(slices.Clone(part.Results), func(r reports.Result) bool { return r.Outcome != reports.Passed && !r.Outcome.Bad() })
		if len(ran) == 0 {
			continue
		}
		if last := len(all) - 1; last < 0 || !all[last].continuedBy(part, ran) {
			all = append(all, Point{Subject: part.Subject, Started: part.Started, results: map[string]reports.Result{}})
		}
		for _, result := range ran {
			all[len(all)-1].results[result.ID] = result
		}
	}
	return all
}

// continuedBy allows half a day, which is more than the jobs of one CI run are apart and less than two nightly runs are.
func (p Point) continuedBy(part reports.Report, ran []reports.Result) bool {
	return p.Subject == part.Subject && part.Started.Sub(p.Started) < 12*time.Hour &&
		!slices.ContainsFunc(ran, func(r reports.Result) bool { return p.results[r.ID].Outcome != "" })
}

func rows(points []Point) (all []Row) {
	seen := map[string][]int{}
	for i, point := range points {
		for id := range point.results {
			seen[id] = append(seen[id], i)
		}
	}
	for id, at := range seen {
		if len(at) > 1 {
			all = append(all, row(id, points, at))
		}
	}
	slices.SortFunc(all, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.FlakeRate(), a.FlakeRate()), cmp.Compare(b.Runs-b.Passes, a.Runs-a.Passes), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// row takes the indexes of the points at which the promise ran.
func row(id string, points []Point, at []int) Row {
	r := Row{ID: id, Results: make([]reports.Result, len(points))}
	passedOn := map[reports.Subject]bool{}
	for _, i := range at {
		r.Results[i] = points[i].results[id]
		if _, passes := r.Results[i].Tally(); passes > 0 {
			passedOn[points[i].Subject] = true
		}
	}
	passed := func(n int) bool { return n >= 0 && n < len(at) && r.Results[at[n]].Outcome == reports.Passed }
	for n, i := range at {
		runs, passes := r.Results[i].Tally()
		r.Runs, r.Passes = r.Runs+runs, r.Passes+passes
		if passedOn[points[i].Subject] || (passed(n-1) && passed(n+1)) {
			r.Flakes += runs - passes
		}
	}
	return r
}
