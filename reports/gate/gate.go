package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/reports"
)

// Release describes the release that the gate decides on.
type Release struct {
	// Every report on Tool must be of Version. If that is empty, they need only agree.
	Tool, Version string
	Today         time.Time
	// Partial judges only the specs that ran, which is no verdict on a release.
	Partial bool
}

// Verdict holds a line for each finding. The gate is open if nothing Blocks.
type Verdict struct{ Blocks, Notes []string }

func (v *Verdict) block(key Key, format string, args ...any) {
	v.Blocks = append(v.Blocks, reports.Plain(key.String()+": "+fmt.Sprintf(format, args...)))
}

func (v *Verdict) note(key Key, format string, args ...any) {
	v.Notes = append(v.Notes, reports.Plain(key.String()+": "+fmt.Sprintf(format, args...)))
}

// Judge compares the runs with the baseline.
func (b Baseline) Judge(runs []reports.Run, release Release) Verdict {
	var v Verdict
	v.versions(runs, release)
	judged := false
	for _, entry := range b.Runs {
		offered := slices.DeleteFunc(slices.Clone(runs), func(run reports.Run) bool { return keyOf(run) != entry.Key })
		for _, run := range offered {
			judged = judged || run.Count(reports.Passed) > 0
			v.promises(entry, run, release)
		}
		if len(offered) == 0 {
			v.absent(b, entry, runs, release)
		}
	}
	for _, run := range runs {
		if !b.lists(keyOf(run)) {
			v.note(keyOf(run), "not in the baseline, so not judged: %s", run.Counts())
		}
	}
	switch {
	case v.Blocks != nil:
	case !judged:
		v.Blocks = []string{"no run that the baseline lists has a promise that passed"}
	case release.Version != "" && !slices.ContainsFunc(runs, func(run reports.Run) bool { return run.Tool == release.Tool && b.lists(keyOf(run)) }):
		v.Blocks = []string{reports.Plain(fmt.Sprintf("the release is %s %s, and no run that the baseline lists is of that tool", release.Tool, release.Version))}
	}
	return v
}

func (b Baseline) lists(key Key) bool {
	return slices.ContainsFunc(b.Runs, func(e Entry) bool { return e.Key == key })
}

func (v *Verdict) versions(runs []reports.Run, release Release) {
	wanted := map[string]string{release.Tool: release.Version}
	for _, run := range runs {
		wanted[run.Tool] = cmp.Or(wanted[run.Tool], run.ToolVersion)
		if run.ToolVersion != wanted[run.Tool] {
			v.block(keyOf(run), "%s is of version %s, not %s", strings.Join(run.Dirs, ", "), cmp.Or(run.ToolVersion, "unknown"), wanted[run.Tool])
		}
	}
}

func (v *Verdict) absent(b Baseline, entry Entry, runs []reports.Run, release Release) {
	standIn := Key{entry.Tool, entry.Driver, true}
	imitated := slices.ContainsFunc(runs, func(run reports.Run) bool { return keyOf(run) == standIn })
	needed := *entry.Required && !release.Partial
	switch {
	// A stand-in run that has its own entry is not taken as a substitute for an optional real run.
	case imitated && (needed || !b.lists(standIn)):
		v.block(entry.Key, "the report is of a stand-in, and the baseline asks for the real hypervisor")
	case needed:
		v.block(entry.Key, "it is required, and has no report")
	case *entry.Required:
		v.note(entry.Key, "no report; a release needs one")
	}
}

func (v *Verdict) promises(entry Entry, run reports.Run, release Release) {
	results := map[string]reports.Result{}
	ids := slices.Clone(entry.MustPass)
	for _, result := range run.Results {
		results[result.ID], ids = result, append(ids, result.ID)
	}
	slices.Sort(ids)
	left := 0
	for _, id := range slices.Compact(ids) {
		result, ran := results[id]
		must := slices.Contains(entry.MustPass, id)
		known := slices.IndexFunc(entry.KnownFailures, func(k KnownFailure) bool { return k.ID == id })
		state, _, _ := strings.Cut(cmp.Or(string(result.Outcome), "missing")+": "+result.Message, "\n")
		state = strings.TrimSuffix(state, ": ")
		switch {
		case result.Outcome == reports.Passed:
			if known >= 0 {
				v.note(entry.Key, "%s passes, and is still listed as a known failure", id)
			}
		case release.Partial && (!ran || (result.Outcome == reports.Unsupported && result.Message == reports.NeedsTestHost)):
			if must {
				left++
			}
		// A known failure excuses only a spec that ran, not one that the run left out.
		case known >= 0 && result.Outcome.Bad():
			v.known(entry.Key, entry.KnownFailures[known], state, release.Today)
		case must:
			v.block(entry.Key, "%s must pass, and is %s", id, state)
		case result.Outcome != reports.Unsupported:
			v.block(entry.Key, "%s is no known failure, and is %s", id, state)
		}
	}
	if left > 0 {
		v.note(entry.Key, "%d promises did not run; a release needs them", left)
	}
}

func (v *Verdict) known(key Key, known KnownFailure, state string, today time.Time) {
	if known.Expires < today.UTC().Format(time.DateOnly) {
		v.block(key, "%s was a known failure until %s, and is still %s", known.ID, known.Expires, state)
	} else {
		v.note(key, "%s is a known failure until %s: %s", known.ID, known.Expires, strings.TrimSpace(known.Reason))
	}
}
