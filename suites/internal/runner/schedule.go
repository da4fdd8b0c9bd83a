package runner

import (
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/promise"
)

// order returns the indexes, shuffled so that a spec meets other neighbours in
// each round, with those of the promises that run alone at the beginning or the end.
func order(promises []promise.Promise, seed int64, round int) []int {
	var first, shared, last []int
	for _, i := range rand.New(rand.NewPCG(uint64(seed), uint64(round))).Perm(len(promises)) {
		switch {
		case promises[i].First:
			first = append(first, i)
		case promises[i].Alone:
			last = append(last, i)
		default:
			shared = append(shared, i)
		}
	}
	slices.SortStableFunc(shared, func(a, b int) int { return promises[b].Length - promises[a].Length })
	return slices.Concat(first, shared, last)
}

// defaultParallel runs virtual machines one spec at a time: three of them fill a laptop's memory.
func defaultParallel(features []tool.Feature) int {
	if slices.Contains(features, tool.OwnClock) {
		return 1
	}
	return min(runtime.NumCPU(), 4)
}
