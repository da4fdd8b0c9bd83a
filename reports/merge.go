package reports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/fault"
)

// MaxShards is the most parts that a run can be split into.
const MaxShards = 1000

// checkShards takes reports of one subject and ShardCount. It needs every shard,
// once, so that a job that never reported cannot make a run look green.
func checkShards(shards []Report) error {
	var numbers []int
	var ids []string
	for _, shard := range shards {
		numbers = append(numbers, shard.Shards...)
		for _, result := range shard.Results {
			ids = append(ids, result.ID)
		}
	}
	slices.Sort(numbers)
	count := shards[0].ShardCount
	for i := range count {
		if len(numbers) != count || numbers[i] != i+1 {
			return fault.New(fault.BadInput, "the run has %d shards, and these reports hold %v", count, numbers).Advise("Give the directory of each shard once.")
		}
	}
	slices.Sort(ids)
	for i := 1; i < len(ids); i++ {
		if ids[i] == ids[i-1] {
			return fault.New(fault.BadInput, "%s is in two shards", ids[i]).Advise("Run every shard with the same --level and --focus.")
		}
	}
	return nil
}

// sameAs compares subjects. An unknown Kubernetes version matches any, because a shard that started no cluster may not know it.
func (s Subject) sameAs(other Subject) bool {
	if s.KubernetesVersion == "" || other.KubernetesVersion == "" {
		s.KubernetesVersion = other.KubernetesVersion
	}
	return s == other
}

// And merges two results of one promise. A pass together with a failure or an error is flaky,
// and a result whose spec did not run gives way to one whose spec did.
func (r Result) And(other Result) Result {
	judged := func(r Result) bool { return r.Outcome == Passed || r.Outcome.Bad() }
	switch {
	case !judged(other) && (judged(r) || other.Outcome == Unsupported):
		return r
	case !judged(r):
		return other
	}
	runs, passes := r.Tally()
	otherRuns, otherPasses := other.Tally()
	runs, passes = runs+otherRuns, passes+otherPasses
	if (r.Outcome == Passed && other.Outcome != Passed) || (r.Outcome == Errored && other.Outcome == Failed) {
		r = other
	}
	r.Runs, r.Passes = runs, passes
	if passes > 0 && passes < runs {
		r.Outcome = Flaky
	}
	return r
}

// Tally returns how often a spec that ran did so, and how often it passed.
func (r Result) Tally() (runs, passes int) {
	if r.Runs == 0 && r.Outcome == Passed {
		return 1, 1
	}
	return max(r.Runs, 1), r.Passes
}

// addFacts merges all but the results of one more part. Where parts differ, it keeps what makes a verdict harder to get.
func (r *Report) addFacts(part Report) {
	r.Seconds += part.Seconds
	r.RequireCore = r.RequireCore || part.RequireCore
	r.KubernetesVersion = cmp.Or(r.KubernetesVersion, part.KubernetesVersion)
	r.AddImageOrigin(part.ImageOrigin)
	r.Slowdown = max(r.Slowdown, part.Slowdown)

	starts := []time.Time{r.Started, r.LatestStart(), part.Started, part.LatestStart()}
	r.Started = slices.MinFunc(starts, time.Time.Compare)
	if last := slices.MaxFunc(starts, time.Time.Compare); last.After(r.Started) {
		r.LastStarted = last
	}
	if r.Host.Setup == "" {
		r.Host.Setup = part.Host.Setup
	} else if !strings.Contains(r.Host.Setup, part.Host.Setup) {
		r.Host.Setup += "; " + part.Host.Setup
	}
	if r.Features == nil {
		r.Features = part.Features
	}
	// The slices are clipped because they start out shared with a part.
	for _, feature := range part.Features {
		if !slices.Contains(r.Features, feature) {
			r.Features = append(slices.Clip(r.Features), feature)
		}
	}
	for _, promise := range part.Promises {
		if !r.Lists(promise.ID) {
			r.Promises = append(slices.Clip(r.Promises), promise)
		}
	}
}

// LatestStart returns when the last of the merged runs began.
func (r Report) LatestStart() time.Time {
	if r.LastStarted.After(r.Started) {
		return r.LastStarted
	}
	return r.Started
}

// MixedOrigins is the ImageOrigin of a report whose parts ran on node images that were made in different ways.
const MixedOrigins = "mixed"

// AddImageOrigin records the image origin of one more part of the run. An unknown origin changes nothing.
func (r *Report) AddImageOrigin(origin string) {
	switch {
	case r.ImageOrigin == "":
		r.ImageOrigin = origin
	case origin != "" && origin != r.ImageOrigin:
		r.ImageOrigin = MixedOrigins
	}
}
