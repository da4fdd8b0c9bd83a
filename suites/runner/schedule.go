package runner

import (
	"runtime"
	"slices"
	"strings"

	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/tool"
)

// sharedFirst returns the indexes, with those of the promises that run alone at the end.
func sharedFirst(promises []harness.Promise) []int {
	var shared, alone []int
	for i, promise := range promises {
		if promise.Alone {
			alone = append(alone, i)
		} else {
			shared = append(shared, i)
		}
	}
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
func missingFeatures(promise harness.Promise, declared []tool.Feature) string {
	var missing []string
	for _, feature := range promise.Needs {
		if !slices.Contains(declared, feature) {
			missing = append(missing, string(feature))
		}
	}
	switch {
	case missing == nil:
		return ""
	case len(missing) == 1 && missing[0] == string(tool.TestHost):
		return "it changes the host, so it needs --test-host"
	}
	return "the tool does not declare: " + strings.Join(slices.DeleteFunc(missing, func(f string) bool { return f == string(tool.TestHost) }), ", ")
}
