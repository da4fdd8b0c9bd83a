package reports

import (
	"cmp"
	"slices"

	"github.com/drydock/drydock/internal/base/fault"
)

// MaxShards is the most parts that a run can be split into.
const MaxShards = 1000

// Merge joins the shards of one run. It needs every shard, once, so that a
// job that never reported cannot make a run look green.
func Merge(shards []Report) (Report, error) {
	if len(shards) == 0 {
		return Report{}, fault.New(fault.BadInput, "there is no report to merge")
	}
	first := shards[0]
	merged := Report{Version: Version, Subject: first.Subject, Host: first.Host, Seed: first.Seed, Started: first.Started, ShardCount: first.ShardCount}
	for _, shard := range shards {
		if !shard.sameAs(first.Subject) || shard.ShardCount != first.ShardCount {
			return Report{}, fault.New(fault.BadInput, "these are not shards of one run: %+v in %d parts, and %+v in %d parts",
				first.Subject, first.ShardCount, shard.Subject, shard.ShardCount)
		}
		if shard.Started.Before(merged.Started) {
			merged.Started = shard.Started
		}
		merged.KubernetesVersion = cmp.Or(merged.KubernetesVersion, shard.KubernetesVersion)
		merged.Seconds += shard.Seconds
		merged.RequireCore = merged.RequireCore || shard.RequireCore
		merged.Shards = append(merged.Shards, shard.Shards...)
		merged.Results = append(merged.Results, shard.Results...)
	}
	slices.Sort(merged.Shards)
	for i := range max(merged.ShardCount, len(merged.Shards)) {
		if len(merged.Shards) != merged.ShardCount || merged.Shards[i] != i+1 {
			return Report{}, fault.New(fault.BadInput, "the run has %d shards, and these reports hold %v", merged.ShardCount, merged.Shards).
				Advise("Give the folder of each shard once.")
		}
	}
	slices.SortFunc(merged.Results, func(a, b Result) int { return cmp.Compare(a.ID, b.ID) })
	for i := 1; i < len(merged.Results); i++ {
		if id := merged.Results[i].ID; id == merged.Results[i-1].ID {
			return Report{}, fault.New(fault.BadInput, "%s is in two shards", id).Advise("Run every shard with the same --level and --focus.")
		}
	}
	return merged, nil
}

// sameAs leaves out an unknown version of Kubernetes, which only a started cluster may have told.
func (s Subject) sameAs(other Subject) bool {
	if s.KubernetesVersion == "" || other.KubernetesVersion == "" {
		s.KubernetesVersion = other.KubernetesVersion
	}
	return s == other
}

// And joins two runs of one promise. A pass beside a failure or an error is
// flaky, and a run that judged nothing gives way to one that did.
func (r Result) And(other Result) Result {
	judged := func(r Result) bool { return r.Outcome == Passed || r.Outcome.Bad() }
	switch {
	case !judged(other) && (judged(r) || other.Outcome == Unsupported):
		return r
	case !judged(r):
		return other
	}
	counted := func(r Result) Result {
		if r.Runs == 0 && r.Outcome == Passed {
			r.Passes = 1
		}
		r.Runs = max(r.Runs, 1)
		return r
	}
	r, other = counted(r), counted(other)
	runs, passes := r.Runs+other.Runs, r.Passes+other.Passes
	if (r.Outcome == Passed && other.Outcome != Passed) || (r.Outcome == Errored && other.Outcome == Failed) {
		r = other
	}
	r.Runs, r.Passes = runs, passes
	if passes > 0 && passes < runs {
		r.Outcome = Flaky
	}
	return r
}
