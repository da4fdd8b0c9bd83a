package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/textfile"
)

// Names within a report's directory.
const (
	JSONFile    = "report.json"
	JUnitFile   = "junit.xml"
	EvidenceDir = "evidence"
)

// maxReportBytes is far more than a report of a thousand failures needs.
const maxReportBytes = 64 << 20

// stored is the content of report.json. It declares Results again so that the verdicts come before that long list.
type stored struct {
	Report
	Profiles []Profile `json:"profiles,omitempty"`
	Results  []Result  `json:"results"`
}

// Write replaces the two report files in dir, each atomically.
func (r Report) Write(dir string) error {
	r.Version = Version
	if r.Results == nil {
		r.Results = []Result{}
	}
	asJSON, jsonErr := json.MarshalIndent(stored{r, r.Profiles(), r.Results}, "", "  ")
	asXML, xmlErr := r.JUnit()
	if err := errors.Join(jsonErr, xmlErr, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return errors.Join(
		atomicfile.Write(filepath.Join(dir, JSONFile), append(asJSON, '\n'), 0o644),
		atomicfile.Write(filepath.Join(dir, JUnitFile), asXML, 0o644))
}

// Read loads the report in dir.
func Read(dir string) (Report, error) {
	path := filepath.Join(dir, JSONFile)
	var r Report
	content, err := textfile.Read(path, maxReportBytes)
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return Report{}, fault.New(fault.BadInput, "cannot use %s: %w", path, err).
			Advise("Give a directory that 'drydock-conformance run' wrote.")
	}
	return r, nil
}

func (r Report) check() error {
	if r.Version != Version {
		return fmt.Errorf("it has format %d, and this binary reads format %d", r.Version, Version)
	}
	if r.ShardCount < 1 || r.ShardCount > MaxShards {
		return fmt.Errorf("it claims %d shards", r.ShardCount)
	}
	if r.Tool == "" || r.Driver == "" || r.Results == nil {
		return errors.New("it lacks the tool, the driver or the results")
	}
	if r.Slowdown < 0 {
		return fmt.Errorf("it claims a slowdown of %d", r.Slowdown)
	}
	listed := map[string]bool{}
	for _, promise := range r.Promises {
		if promise.ID == "" || listed[promise.ID] {
			return fmt.Errorf("the promise %q is empty or repeated", promise.ID)
		}
		listed[promise.ID] = true
	}
	seen := map[string]bool{}
	for _, result := range r.Results {
		if result.ID == "" || seen[result.ID] {
			return fmt.Errorf("the ID %q is empty or repeated", result.ID)
		}
		seen[result.ID] = true
		if !slices.Contains([]Outcome{Passed, Failed, Errored, Unsupported, NotRun, Flaky}, result.Outcome) {
			return fmt.Errorf("%s has the unknown outcome %q", result.ID, result.Outcome)
		}
		if result.Evidence != "" && filepath.Dir(filepath.Clean(result.Evidence)) != EvidenceDir {
			return fmt.Errorf("the evidence of %s is outside its directory", result.ID)
		}
	}
	return nil
}

// ClearEvidence removes the evidence that the report in dir, if there is one, refers to.
func ClearEvidence(dir string) error {
	last, _ := Read(dir) // Without a readable report no directory is known to be evidence, so nothing is removed.
	var errs []error
	for _, result := range last.Results {
		if result.Evidence != "" {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, result.Evidence)))
		}
	}
	return errors.Join(errs...)
}
