package soakmodel

import "slices"

// Shrink returns a shorter sequence that fails too, after at most budget replays. replay
// runs steps on a new cluster, and returns how many it took if it failed, and otherwise 0.
func Shrink(steps []Step, budget int, replay func([]Step) (failedAt int)) []Step {
	try := func(candidate []Step) bool {
		if budget--; budget < 0 {
			return false
		}
		failedAt := replay(candidate)
		if failedAt > 0 {
			steps = candidate[:failedAt]
		}
		return failedAt > 0
	}
	// The cause is mostly near the end, and short replays are cheap.
	for length := 1; length < len(steps) && !try(slices.Clone(steps[len(steps)-length:])); {
		length *= 2
	}
	for size := max(len(steps)/2, 1); size > 0; size /= 2 {
		for from := 0; from+size < len(steps); {
			if !try(slices.Concat(steps[:from], steps[from+size:])) {
				from += size
			}
		}
	}
	for i := 0; i < len(steps); i++ {
		if steps[i].Kill != nil {
			calm := slices.Clone(steps)
			calm[i].Kill = nil
			try(calm)
		}
	}
	return steps
}
