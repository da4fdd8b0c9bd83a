package reports

import (
	"cmp"
	"slices"

	"github.com/drydock/drydock/internal/fault"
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
	merged := Report{Version: Version, Subject: first.Subject, Started: first.Started, ShardCount: first.ShardCount}
	for _, shard := range shards {
		if shard.Subject != first.Subject || shard.ShardCount != first.ShardCount {
			return Report{}, fault.New(fault.BadInput, "these are not shards of one run: %+v in %d parts, and %+v in %d parts",
				first.Subject, first.ShardCount, shard.Subject, shard.ShardCount)
		}
		if shard.Started.Before(merged.Started) {
			merged.Started = shard.Started
		}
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
