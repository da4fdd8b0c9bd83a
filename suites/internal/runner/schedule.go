package runner

import (
	"cmp"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// order returns the indexes, shuffled so that a spec meets other neighbours in
// each round, with those of the promises that run alone at the end.
func order(promises []framework.Promise, seed int64, round int) []int {
	var shared, alone []int
	for _, i := range rand.New(rand.NewPCG(uint64(seed), uint64(round))).Perm(len(promises)) {
		if promises[i].Alone {
			alone = append(alone, i)
		} else {
			shared = append(shared, i)
		}
	}
	slices.SortStableFunc(shared, func(a, b int) int { return promises[b].Length - promises[a].Length })
	return append(shared, alone...)
}

// defaultParallel runs virtual machines one spec at a time: three of them fill a laptop's memory.
func defaultParallel(features []tool.Feature) int {
	if slices.Contains(features, tool.OwnClock) {
		return 1
	}
	return min(runtime.NumCPU(), 4)
}

// missingFeatures says why the promise cannot run, or returns "".
func missingFeatures(promise framework.Promise, declared []tool.Feature) string {
	var undeclared []string
	ofRun := ""
	for _, feature := range promise.Needs {
		switch {
		case slices.Contains(declared, feature):
		case feature == tool.TestHost:
			ofRun = cmp.Or(ofRun, reports.NeedsTestHost)
		case feature == tool.Releases:
			ofRun = "it needs two releases of Kubernetes, or micromamba on the PATH to get them"
		default:
			undeclared = append(undeclared, string(feature))
		}
	}
	if undeclared == nil {
		return ofRun
	}
	return "the tool does not declare: " + strings.Join(undeclared, ", ")
}
