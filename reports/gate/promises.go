package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/reports"
)

// unknownIDs blocks on each ID of the entry that is no promise, and returns them.
func (v *Verdict) unknownIDs(entry Entry, runs []reports.Run, release Release) (unknown []string) {
	// A tool may have promises of its own, which only its reports list.
	runs = slices.DeleteFunc(slices.Clone(runs), func(run reports.Run) bool { return run.Tool != entry.Tool })
	if len(runs) == 0 {
		return nil
	}
	exists := func(id string) bool {
		return slices.Contains(release.Promises, id) || slices.ContainsFunc(runs, func(run reports.Run) bool { return run.Lists(id) || run.Result(id).Outcome != "" })
	}
	// Nothing lists Kubernetes' specs but a run of them, and a partial run may have only some.
	listsUpstream := !release.Partial && slices.ContainsFunc(runs, func(run reports.Run) bool {
		return keyOf(run) == entry.Key && slices.ContainsFunc(run.Results, func(r reports.Result) bool { return strings.HasPrefix(r.ID, reports.Upstream) })
	})
	check := func(key, id string, line int) {
		where := fmt.Sprintf("%s, under %s in line %d,", id, key, line)
		switch {
		case exists(id):
		case strings.HasPrefix(id, reports.Soak) || (strings.HasPrefix(id, reports.Upstream) && !listsUpstream):
			v.note(entry.finding(RuleUnknownID, id, where+" is in no report, so its spelling cannot be checked"))
		default:
			unknown = append(unknown, id)
			v.block(entry.finding(RuleUnknownID, id, where+" is no promise of the suite; correct it or remove it"))
		}
	}
	for _, known := range entry.KnownFailures {
		check("knownFailures", known.ID, known.line)
	}
	for _, id := range entry.MustPass {
		check("mustPass", id, entry.lines[id])
	}
	return unknown
}

// promises judges each result, and each promise that must pass. The unknown IDs already have a finding.
func (v *Verdict) promises(entry Entry, run reports.Run, unknown []string, release Release) {
	ids := slices.Clone(entry.MustPass)
	for _, result := range run.Results {
		ids = append(ids, result.ID)
	}
	slices.Sort(ids)
	left := 0
	for _, id := range slices.Compact(ids) {
		result := run.Result(id)
		must := slices.Contains(entry.MustPass, id)
		known := slices.IndexFunc(entry.KnownFailures, func(k KnownFailure) bool { return k.ID == id })
		switch {
		case slices.Contains(unknown, id):
		case result.Outcome == reports.Passed:
			if known >= 0 {
				v.note(entry.finding(RuleKnownFailure, id, id+" passes, and is still listed as a known failure"))
			}
		case release.Partial && result.LeftOut():
			if must {
				left++
			}
		// A known failure excuses only a spec that ran, not one that the run left out.
		case known >= 0 && result.Outcome.Bad():
			v.known(entry.Key, entry.KnownFailures[known], run, release.Now)
		case must:
			v.block(entry.finding(RuleResult, id, id+" must pass, but its outcome is "+state(result)))
		case result.Outcome != reports.Unsupported:
			v.block(entry.finding(RuleResult, id, id+" is not a known failure, and its outcome is "+state(result)))
		}
	}
	if left > 0 {
		v.note(entry.finding(RuleCoverage, "", fmt.Sprintf("%d promises did not run; a release needs them", left)))
	}
	if count, _ := run.NotJudged(); count > 0 {
		v.note(entry.finding(RuleCoverage, "", run.Coverage()))
	}
}

// state returns the outcome and the first line of the message.
func state(result reports.Result) string {
	first, _, _ := strings.Cut(result.Message, "\n")
	return strings.TrimSuffix(cmp.Or(string(result.Outcome), "missing")+": "+first, ": ")
}

func (v *Verdict) known(key Key, known KnownFailure, run reports.Run, now time.Time) {
	if problem := known.objection(run, now); problem != "" {
		v.block(key.finding(RuleKnownFailure, known.ID, known.ID+" "+problem))
	} else {
		v.note(key.finding(RuleKnownFailure, known.ID, fmt.Sprintf("%s is a known failure until %s: %s", known.ID, known.Expires, known.Reason)))
	}
}

// objection says why the known failure does not excuse the run's result. It is empty if it does.
func (k KnownFailure) objection(run reports.Run, now time.Time) string {
	if k.Expires < now.UTC().Format(time.DateOnly) {
		return fmt.Sprintf("was a known failure until %s, and is still %s", k.Expires, state(run.Result(k.ID)))
	}
	// A merged result keeps one message, so each part is asked for its own.
	for _, part := range run.Parts() {
		switch result := part.Result(k.ID); {
		case !result.Outcome.Bad():
		case result.Outcome == reports.Errored:
			return "was not judged, which no known failure excuses, and is " + state(result)
		case k.Message == nil:
			return fmt.Sprintf(`is not excused until the known failure in line %d has a "message" that matches, and is %s`, k.line, state(result))
		case !k.Message.MatchString(reports.Plain(result.Message)):
			return fmt.Sprintf("fails for another reason: its message does not match %q, and it is %s", k.Message, state(result))
		}
	}
	return ""
}
