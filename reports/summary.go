package reports

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
)

// Summary returns the lines that end a run: Counts, Coverage, Caveats, and the verdict on each profile. It has no final newline.
func (r Report) Summary() string {
	var out strings.Builder
	for _, line := range append([]string{r.Counts(), r.Coverage()}, r.Caveats()...) {
		fmt.Fprintln(&out, line)
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for i, p := range r.Profiles() {
		if i == 0 {
			fmt.Fprintln(table, "profile\tverdict\tcore\tpassed\tfailed\tnot judged\tunsupported")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%d\n", p.Name, p.Verdict, cmp.Or(p.Core, "-"), p.Passed, len(p.Failed), len(p.NotJudged), len(p.Unsupported))
	}
	_ = table.Flush() // Writing to a strings.Builder cannot fail.
	return Plain(strings.TrimSuffix(out.String(), "\n"))
}

// Counts says how many results have each outcome.
func (r Report) Counts() string {
	counts := fmt.Sprintf("%d passed, %d failed, %d skipped",
		r.Count(Passed), r.Count(Failed)+r.Count(Errored)+r.Count(Flaky), r.Count(Unsupported))
	if left := r.Count(NotRun); left > 0 {
		counts += fmt.Sprintf(", %d not run", left)
	}
	if errs, flaky := r.Count(Errored), r.Count(Flaky); errs+flaky > 0 {
		counts += fmt.Sprintf(" (of the failed, %d could not be judged and %d are flaky)", errs, flaky)
	}
	return counts
}

// standings counts the suite's promises, or the run's own if the report does not list the suite's.
func (r Report) standings() (counts map[standing]int, total int) {
	promises := r.Promises
	if len(promises) == 0 {
		promises = nil
		for _, result := range r.Results {
			promises = append(promises, Promise{ID: result.ID})
		}
	}
	counts = map[standing]int{}
	for _, p := range promises {
		counts[r.standing(p)]++
	}
	return counts, len(promises)
}

// NotJudged counts the promises that the run neither proved nor disproved, including those that the tool does not support.
func (r Report) NotJudged() (count, total int) {
	counts, total := r.standings()
	return total - counts[kept] - counts[broken], total
}

// Coverage says how many promises were not judged, and why.
func (r Report) Coverage() string {
	counts, _ := r.standings()
	var reasons []string
	for _, s := range []standing{undeclared, skipped, leftOut, erred, unfinished, slowed} {
		if counts[s] > 0 {
			reasons = append(reasons, fmt.Sprintf("%d %s", counts[s], s))
		}
	}
	why := ""
	if reasons != nil {
		why = " (" + strings.Join(reasons, ", ") + ")"
	}
	count, total := r.NotJudged()
	if len(r.Promises) == 0 {
		return fmt.Sprintf("%d of this run's %d promises were not judged%s; the report does not list the suite's promises", count, total, why)
	}
	return fmt.Sprintf("%d of the suite's %d promises were not judged%s", count, total, why)
}

// Caveats lists how the run's set-up differs from a user's.
func (r Report) Caveats() []string {
	var caveats []string
	if r.Slowdown > 1 {
		caveats = append(caveats, fmt.Sprint("Slowdown: every time limit was multiplied by ", r.Slowdown))
	}
	if r.StandIn != "" {
		caveats = append(caveats, "Stand-in: "+r.StandIn)
	}
	if r.Host.EmulatedCPU {
		caveats = append(caveats, "Emulation: the host's CPU was emulated; its kernel, and any engine or hypervisor not named as a stand-in, were real")
	}
	if r.Host.Setup != "" {
		caveats = append(caveats, "Set-up: "+r.Host.Setup)
	}
	return caveats
}
