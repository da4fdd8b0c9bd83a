// Package gate decides from reports and a baseline whether a release may go out.
package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/textfile"
	"github.com/drydock/drydock/reports"
)

// Version is the baseline's format.
const Version = 1

const maxBaselineBytes = 4 << 20

// Baseline says what each run must show.
type Baseline struct {
	Version int     `yaml:"version"`
	Runs    []Entry `yaml:"runs"`

	// source keeps the comments for Update.
	source []byte
}

// Key identifies a run in a baseline.
type Key struct {
	Tool    string `yaml:"tool"`
	Driver  string `yaml:"driver"`
	StandIn bool   `yaml:"standIn,omitempty"`
}

// Entry is what is expected of one run.
type Entry struct {
	Key `yaml:",inline"`
	// Required is a pointer so that a file that lost the line is refused.
	Required      *bool          `yaml:"required"`
	KnownFailures []KnownFailure `yaml:"knownFailures,omitempty"`
	MustPass      []string       `yaml:"mustPass"`
}

// KnownFailure excuses a promise up to and including the day Expires, in UTC.
type KnownFailure struct {
	ID      string `yaml:"id"`
	Reason  string `yaml:"reason"`
	Expires string `yaml:"expires"`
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

func parse(content []byte) (Baseline, error) {
	b := Baseline{source: bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&b); err != nil && !errors.Is(err, io.EOF) {
		return b, err
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return b, errors.New("it holds more than one YAML document")
	}
	// A truncated YAML file is usually still valid YAML, so the version is written last and its absence reveals truncation.
	if b.Version == 0 {
		return b, fmt.Errorf(`it is cut short or is no baseline: its last line, "version: %d", is missing`, Version)
	}
	if b.Version != Version {
		return b, fmt.Errorf("it has format %d, and this binary reads format %d", b.Version, Version)
	}
	if len(b.Runs) == 0 {
		return b, errors.New("it lists no runs")
	}
	var places struct{ Runs, Version yaml.Node }
	if err := yaml.Unmarshal(content, &places); err != nil {
		return b, err
	}
	if places.Version.Line < places.Runs.Line {
		return b, errors.New(`"version" must come last, so that a file that was cut short is noticed`)
	}
	for i, entry := range b.Runs {
		if slices.ContainsFunc(b.Runs[:i], func(e Entry) bool { return e.Key == entry.Key }) {
			return b, fmt.Errorf("%s is listed twice", entry.Key)
		}
		if err := entry.check(); err != nil {
			return b, fmt.Errorf("run %d, %s: %w", i+1, entry.Key, err)
		}
	}
	return b, nil
}

func (e Entry) check() error {
	if e.Tool == "" || e.Driver == "" || e.Required == nil {
		return errors.New("it needs tool, driver and required")
	}
	if e.Driver != strings.ToLower(e.Driver) {
		return errors.New("a driver's name is in lower case")
	}
	for i, known := range e.KnownFailures {
		if _, err := time.Parse(time.DateOnly, known.Expires); err != nil || known.ID == "" || strings.TrimSpace(known.Reason) == "" {
			return fmt.Errorf("the known failure %q needs id, reason, and expires as YYYY-MM-DD", known.ID)
		}
		if slices.ContainsFunc(e.KnownFailures[:i], func(k KnownFailure) bool { return k.ID == known.ID }) {
			return fmt.Errorf("the known failure %q is listed twice", known.ID)
		}
	}
	return nil
}
