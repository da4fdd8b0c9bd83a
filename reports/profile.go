package reports

import (
	"cmp"
	"slices"
)

// MaxSlowdown is the largest slowdown under which a pass still proves a time limit. A VM with hardware virtualisation needs it.
const MaxSlowdown = 2

// Verdict is the judgement of a group of promises.
type Verdict string

// The verdicts.
const (
	Conformant Verdict = "conformant"
	// NotConformant means that a promise failed or was flaky.
	NotConformant Verdict = "not conformant"
	// Incomplete means that nothing failed, but that the run does not prove the profile.
	Incomplete Verdict = "incomplete"
	// NotSupported means that the tool's features allow none of the promises.
	NotSupported Verdict = "unsupported"
)

// Profile is the judgement of one group of promises. Each promise is counted in Passed or is in one of the lists.
type Profile struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Core is the verdict on the core promises alone. It is empty if the profile has none.
	Core     Verdict `json:"core,omitempty"`
	Promises int     `json:"promises"`
	Passed   int     `json:"passed"`
	// Failed includes the flaky promises.
	Failed []string `json:"failed,omitempty"`
	// NotJudged are the promises that the tool's features allow, and that the run neither proved nor disproved.
	NotJudged []string `json:"notJudged,omitempty"`
	// Unsupported are the promises that need a feature which the tool does not declare.
	Unsupported []string `json:"unsupported,omitempty"`
}

// standing is what a report shows about one promise. The text follows a count in the summary.
type standing string

const (
	kept       standing = "kept"
	broken     standing = "broken"
	undeclared standing = "unsupported by the tool"
	skipped    standing = "skipped"
	leftOut    standing = "left out of the run"
	erred      standing = "with an error"
	unfinished standing = "not run"
	slowed     standing = "passed under a slowdown above 2"
)

func (r Report) standing(p Promise) standing {
	outcome := r.Result(p.ID).Outcome
	switch {
	case outcome == Failed || outcome == Flaky:
		return broken
	case outcome == Passed && p.Timed && r.Slowdown > MaxSlowdown:
		return slowed
	case outcome == Passed:
		return kept
	case outcome == Errored:
		return erred
	// If the features are unknown, the tool may well have them.
	case r.Features != nil && slices.ContainsFunc(p.Needs, func(need string) bool { return !slices.Contains(r.Features, need) }):
		return undeclared
	case outcome == Unsupported:
		return skipped
	case outcome == NotRun:
		return unfinished
	}
	return leftOut
}

// Profiles judges each profile, in the order of Promises. The verdicts in a file are never read back,
// so they cannot disagree with its results.
func (r Report) Profiles() []Profile {
	var names []string
	all, core := map[string][]Promise{}, map[string][]Promise{}
	for _, p := range r.Promises {
		name := cmp.Or(p.Profile, "other")
		if all[name] == nil {
			names = append(names, name)
		}
		if all[name] = append(all[name], p); p.Level == Core {
			core[name] = append(core[name], p)
		}
	}
	var profiles []Profile
	for _, name := range names {
		profile := r.judge(name, all[name])
		if core[name] != nil {
			profile.Core = r.judge(name, core[name]).Verdict
		}
		profiles = append(profiles, profile)
	}
	return profiles
}

func (r Report) judge(name string, promises []Promise) Profile {
	profile := Profile{Name: name, Promises: len(promises)}
	lacksCore := false
	for _, p := range promises {
		switch r.standing(p) {
		case kept:
			profile.Passed++
		case broken:
			profile.Failed = append(profile.Failed, p.ID)
		case undeclared:
			profile.Unsupported = append(profile.Unsupported, p.ID)
			lacksCore = lacksCore || p.Level == Core
		default:
			profile.NotJudged = append(profile.NotJudged, p.ID)
		}
	}
	switch {
	case profile.Failed != nil:
		profile.Verdict = NotConformant
	case len(profile.Unsupported) == len(promises):
		profile.Verdict = NotSupported
	case profile.NotJudged != nil || lacksCore:
		profile.Verdict = Incomplete
	default:
		profile.Verdict = Conformant
	}
	return profile
}
