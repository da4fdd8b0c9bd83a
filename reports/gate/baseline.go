// Package gate decides from reports and a baseline whether a release may go out.
package gate

import (
	"regexp"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/textfile"
	"github.com/drydock/drydock/reports"
)

// Version is the baseline's format.
const Version = 1

const maxBaselineBytes = 4 << 20

// defaultMaxAgeDays lets a weekly run count.
const defaultMaxAgeDays = 7

// Baseline says what each run must show.
type Baseline struct {
	MaxAgeDays int
	Runs       []Entry

	// source keeps the comments for Update.
	source []byte
}

// Key identifies a run in a baseline.
type Key struct {
	Tool    string `yaml:"tool"`
	Driver  string `yaml:"driver"`
	StandIn bool   `yaml:"standIn,omitempty"`
}

// Entry is what is expected of one run. Its tags are for Update, which writes new entries.
type Entry struct {
	Key           `yaml:",inline"`
	Required      *bool          `yaml:"required"`
	MaxSlowdown   int            `yaml:"-"`
	KnownFailures []KnownFailure `yaml:"-"`
	MustPass      []string       `yaml:"mustPass"`

	// lines holds the line of each ID under mustPass.
	lines map[string]int
}

// KnownFailure excuses a promise up to and including the day Expires, in UTC.
type KnownFailure struct {
	ID, Reason, Expires string
	// Message must match the failure's message. If it is nil, nothing is excused.
	Message *regexp.Regexp

	line int
}

func keyOf(run reports.Run) Key { return Key{run.Tool, run.Driver, run.StandIn != ""} }

func (k Key) String() string {
	subject := reports.Subject{Tool: k.Tool, Driver: k.Driver}
	if k.StandIn {
		subject.StandIn = "some"
	}
	return subject.Name()
}

// Load reads a baseline. Its error names the file if that is truncated, incomplete or not a baseline.
func Load(path string) (Baseline, error) {
	content, err := textfile.Read(path, maxBaselineBytes)
	var b Baseline
	if err == nil {
		b, err = parse(content)
	}
	if err != nil {
		return Baseline{}, fault.New(fault.BadInput, "cannot use the baseline %s: %w", path, err).
			Advise("Fix the file, or make a new one with 'drydock-conformance gate --update'.")
	}
	return b, nil
}
