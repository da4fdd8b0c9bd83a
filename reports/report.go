// Package reports holds the results of conformance runs and benchmarks, and reads and writes them as JSON
// and JUnit XML. Its subdirectories render the comparison matrix, compare runs over time and implement the
// release gate. The stored formats are stable, but these packages are not a supported Go API.
package reports

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Version is the format of report.json.
const Version = 1

// Level says how central a promise is.
type Level string

// The levels.
const (
	Core     Level = "core"
	Extended Level = "extended"
)

// Outcome is the result of checking one promise.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	// Failed means that the tool broke the promise.
	Failed Outcome = "failed"
	// Errored means that the suite could not judge it.
	Errored Outcome = "error"
	// Unsupported means that the tool does not declare a feature that the spec needs.
	Unsupported Outcome = "unsupported"
	// NotRun means that the run ended first.
	NotRun Outcome = "not-run"
	// Flaky means that it passed in some runs and failed or erred in others.
	Flaky Outcome = "flaky"
)

// Upstream is the ID prefix of Kubernetes' own conformance specs.
const Upstream = "kubernetes/"

// Soak is the ID prefix of soak runs. The rest of such an ID names the seed.
const Soak = "soak/"

// NeedsTestHost is the message of a promise that is unsupported only because the run has no test host.
const NeedsTestHost = "it changes the host, so it needs --test-host"

// Bad reports whether the spec ran and did not always pass.
func (o Outcome) Bad() bool { return o == Failed || o == Errored || o == Flaky }

// Report is one run of one tool on one driver, or several shards of it merged.
type Report struct {
	Version int `json:"version"`
	Subject
	// ImageOrigin says how the tool's node image was made: "downloaded", "compiled" or MixedOrigins. It is empty if unknown.
	// It is not part of Subject, so that shards can be merged whatever their origins.
	ImageOrigin string `json:"imageOrigin,omitempty"`
	Host        Host   `json:"host,omitzero"`
	// Seed decides the order of the specs.
	Seed    int64     `json:"seed,omitempty"`
	Started time.Time `json:"started"`
	// LastStarted is set if reports were merged. Started is then the earliest start, and this is the latest.
	LastStarted time.Time `json:"lastStarted,omitzero"`
	Seconds     float64   `json:"seconds"`
	// Shards lists the parts, out of ShardCount, that the results come from.
	Shards     []int `json:"shards"`
	ShardCount int   `json:"shardCount"`
	// RequireCore makes an unsupported core promise fail the run.
	RequireCore bool `json:"requireCore"`
	// Features are those that the tool declared. They are nil if unknown.
	Features []string `json:"features,omitzero"`
	// Slowdown is the factor by which the tool had every time limit multiplied. It is 0 if unknown.
	Slowdown int `json:"slowdown,omitempty"`
	// Promises lists every promise that the suite has, including those that the run left out.
	Promises []Promise `json:"promises,omitempty"`
	Results  []Result  `json:"results"`
}

// Promise describes one promise of the suite, whether or not it was checked.
type Promise struct {
	ID      string `json:"id"`
	Level   Level  `json:"level"`
	Profile string `json:"profile"`
	// Needs are the features that the tool must declare. What only the run can supply, such as a test host, is not among them.
	Needs []string `json:"needs,omitempty"`
	// Timed marks a promise whose text names a time limit.
	Timed bool `json:"timed,omitempty"`
}

// Subject identifies the tool that was tested, and the version of the suite that tested it.
type Subject struct {
	Tool        string `json:"tool"`
	ToolVersion string `json:"toolVersion"`
	Driver      string `json:"driver"`
	// StandIn says what took the place of the driver's hypervisor, if anything did.
	StandIn           string `json:"standIn,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion"`
	SuiteVersion      string `json:"suiteVersion"`
}

// Name tells runs apart in a line of text.
func (s Subject) Name() string {
	if s.StandIn != "" {
		return s.Tool + " on " + s.Driver + " (stand-in)"
	}
	return s.Tool + " on " + s.Driver
}

// Host is the machine that the tool ran on. It has no name, since reports are published.
type Host struct {
	OS        string `json:"os"`
	Arch      string `json:"arch"`
	CPUs      int    `json:"cpus"`
	MemoryMiB uint64 `json:"memoryMiB"`
	TestHost  bool   `json:"testHost,omitempty"`
	// TestHostName is the kind of test host, as --test-host takes it.
	TestHostName string `json:"testHostName,omitempty"`
	// EmulatedCPU is true if the host was a VM under QEMU's software emulation.
	EmulatedCPU bool `json:"emulatedCPU,omitempty"`
	// Setup says how the suite's set-up differs from a user's.
	Setup string `json:"setup,omitempty"`
}

func (h Host) String() string {
	if h.OS == "" {
		return "unknown"
	}
	text := fmt.Sprintf("%s/%s, %d CPUs, %d MiB", h.OS, h.Arch, h.CPUs, h.MemoryMiB)
	if h.TestHost {
		text += strings.TrimSpace(", test host " + h.TestHostName)
	}
	return text
}

// Step is one Ginkgo By step of a spec. Start is in seconds since the spec began.
type Step struct {
	Text    string  `json:"text"`
	Start   float64 `json:"start"`
	Seconds float64 `json:"seconds"`
	Failed  bool    `json:"failed,omitempty"`
}

// Result is the judgement of one promise.
type Result struct {
	ID      string  `json:"id"`
	Level   Level   `json:"level"`
	Promise string  `json:"promise"`
	Outcome Outcome `json:"outcome"`
	Seconds float64 `json:"seconds"`
	// Message says why the outcome is not Passed.
	Message string `json:"message,omitempty"`
	// Evidence is a directory, relative to the report.
	Evidence string `json:"evidence,omitempty"`
	Steps    []Step `json:"steps,omitempty"`
	// Rerun is the command that checks this promise alone.
	Rerun string `json:"rerun,omitempty"`
	// Runs and Passes are set if the spec ran more than once. The other fields are then of its first bad run.
	Runs   int `json:"runs,omitempty"`
	Passes int `json:"passes,omitempty"`
}

// LeftOut reports whether the promise was no part of the run, or could not be for lack of a test host.
func (r Result) LeftOut() bool {
	return r.Outcome == "" || (r.Outcome == Unsupported && r.Message == NeedsTestHost)
}

// Count returns the number of results with the outcome.
func (r Report) Count(outcome Outcome) int {
	count := 0
	for _, result := range r.Results {
		if result.Outcome == outcome {
			count++
		}
	}
	return count
}

// Result returns the result of a promise. Its Outcome is empty if the run left the promise out.
func (r Report) Result(id string) Result {
	if i := slices.IndexFunc(r.Results, func(result Result) bool { return result.ID == id }); i >= 0 {
		return r.Results[i]
	}
	return Result{ID: id}
}

// Lists reports whether the promise is among Promises.
func (r Report) Lists(id string) bool {
	return slices.ContainsFunc(r.Promises, func(p Promise) bool { return p.ID == id })
}

// failsRun reports whether the result keeps the run from passing.
func (r Report) failsRun(result Result) bool {
	if result.Outcome == Unsupported {
		return r.RequireCore && result.Level == Core
	}
	return result.Outcome != Passed
}

// Problems says why the run did not pass. It is empty if it did.
func (r Report) Problems() []string {
	var problems []string
	for _, result := range r.Results {
		if r.failsRun(result) {
			problems = append(problems, fmt.Sprintf("%s: %s", result.ID, result.Outcome))
		}
	}
	if problems == nil && r.Count(Passed) == 0 {
		return []string{nothingRan}
	}
	return problems
}

const nothingRan = "no spec ran"

// Text renders the result for a terminal. dir is the report's directory.
func (r Result) Text(dir string) string {
	text := fmt.Sprintf("%-11s %-26s %6.1fs", r.Outcome, r.ID, r.Seconds)
	if r.Runs > 1 {
		text += fmt.Sprintf("  %d of %d runs passed", r.Passes, r.Runs)
	}
	if r.Message != "" {
		text += "\n" + r.Message
	}
	if r.Evidence != "" {
		text += "\nEvidence: " + filepath.Join(dir, r.Evidence)
	}
	if r.Outcome.Bad() && r.Rerun != "" {
		text += "\nRerun: " + r.Rerun
	}
	return strings.ReplaceAll(Plain(text), "\n", "\n    ") + "\n"
}
