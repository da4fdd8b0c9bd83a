package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/drydock/drydock/reports"
)

// Release describes the release that the gate decides on.
type Release struct {
	// Every report on Tool must be of Version. If that is empty, they need only agree.
	Tool, Version string
	// SuiteVersion is the gate's own, and Promises are the IDs that it has. The reports may add to those.
	SuiteVersion string
	Promises     []string
	Now          time.Time
	// Partial judges only the specs that ran, which is no verdict on a release.
	Partial bool
}

// Rule names the check that made a finding, for programs that read the verdict.
type Rule string

// The rules.
const (
	RuleAge          Rule = "age"
	RuleToolVersion  Rule = "tool-version"
	RuleSuiteVersion Rule = "suite-version"
	RuleSlowdown     Rule = "slowdown"
	RuleRun          Rule = "run"
	RuleUnknownID    Rule = "unknown-id"
	RuleResult       Rule = "result"
	RuleKnownFailure Rule = "known-failure"
	RuleCoverage     Rule = "coverage"
)

// Finding is one thing that the gate noticed. Run and ID are empty if it is not about one run or promise.
type Finding struct {
	Rule    Rule   `json:"rule"`
	Run     string `json:"run,omitempty"`
	ID      string `json:"id,omitempty"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	if f.Run == "" {
		return reports.Plain(f.Message)
	}
	return reports.Plain(f.Run + ": " + f.Message)
}

func (k Key) finding(rule Rule, id, message string) Finding {
	return Finding{Rule: rule, Run: k.String(), ID: id, Message: message}
}

// Verdict holds the findings. The gate is open if nothing Blocks.
type Verdict struct{ Blocks, Notes []Finding }

func (v *Verdict) block(f Finding) { v.Blocks = append(v.Blocks, f) }

func (v *Verdict) note(f Finding) { v.Notes = append(v.Notes, f) }

// blockRelease is for what only a release needs.
func (v *Verdict) blockRelease(release Release, f Finding) {
	if release.Partial {
		v.note(f)
	} else {
		v.block(f)
	}
}

// Judge compares the runs with the baseline.
func (b Baseline) Judge(runs []reports.Run, release Release) Verdict {
	var v Verdict
	v.ownVersion(release)
	v.toolVersions(runs, release)
	judged := false
	for _, entry := range b.Runs {
		offered := slices.DeleteFunc(slices.Clone(runs), func(run reports.Run) bool { return keyOf(run) != entry.Key })
		unknown := v.unknownIDs(entry, runs, release)
		for _, run := range offered {
			judged = judged || run.Count(reports.Passed) > 0
			v.builds(run, release)
			v.age(run, b.MaxAgeDays, release.Now)
			v.slowdown(entry, run)
			v.promises(entry, run, unknown, release)
		}
		if len(offered) == 0 {
			v.absent(b, entry, runs, release)
		}
	}
	for _, run := range runs {
		if !b.lists(keyOf(run)) {
			v.note(keyOf(run).finding(RuleRun, "", "not in the baseline, so not judged: "+run.Counts()))
		}
	}
	switch {
	case v.Blocks != nil:
	case !judged:
		v.block(Finding{Rule: RuleRun, Message: "no run that the baseline lists has a promise that passed"})
	case release.Version != "" && !slices.ContainsFunc(runs, func(run reports.Run) bool { return run.Tool == release.Tool && b.lists(keyOf(run)) }):
		v.block(Finding{Rule: RuleRun, Message: fmt.Sprintf("the release is %s %s, and no run that the baseline lists is of that tool", release.Tool, release.Version)})
	}
	return v
}

func (b Baseline) lists(key Key) bool {
	return slices.ContainsFunc(b.Runs, func(e Entry) bool { return e.Key == key })
}

func (v *Verdict) absent(b Baseline, entry Entry, runs []reports.Run, release Release) {
	standIn := Key{entry.Tool, entry.Driver, true}
	imitated := slices.ContainsFunc(runs, func(run reports.Run) bool { return keyOf(run) == standIn })
	needed := *entry.Required && !release.Partial
	switch {
	// A stand-in run that has its own entry is not taken as a substitute for an optional real run.
	case imitated && (needed || !b.lists(standIn)):
		v.block(entry.finding(RuleRun, "", "the report is of a stand-in, and the baseline asks for the real hypervisor"))
	case needed:
		v.block(entry.finding(RuleRun, "", "it is required, and has no report"))
	case *entry.Required:
		v.note(entry.finding(RuleRun, "", "no report; a release needs one"))
	}
}
