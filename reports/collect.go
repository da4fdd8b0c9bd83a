package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// These limit the search for reports. Three levels of directories are enough for downloaded CI artifacts.
const (
	maxDepth   = 3
	maxReports = 5000
)

// Run is the merged result of all reports on one Subject.
type Run struct {
	Report
	// Dirs are the directories of its reports.
	Dirs []string
	// Evidence holds the path of each result's evidence, by ID.
	Evidence map[string]string

	parts []Run
}

// Parts returns the reports that were merged into the run, each with its own directory.
func (r Run) Parts() []Run {
	if r.parts == nil {
		return []Run{r}
	}
	return r.parts
}

// Collect reads the reports in and below the directories, and merges those with the same Subject. It merges the shards
// of a run, and also separate runs, such as one on the host and one in a test host, by Result.And.
func Collect(dirs ...string) ([]Run, error) {
	found, err := find(dirs)
	if err != nil {
		return nil, err
	}
	var groups [][]Run
	for _, dir := range found {
		report, err := Read(dir)
		if err != nil {
			return nil, err
		}
		// Every part of a group is compared, because a part with an unknown Kubernetes version matches any version.
		i := slices.IndexFunc(groups, func(group []Run) bool {
			return !slices.ContainsFunc(group, func(part Run) bool { return !part.sameAs(report.Subject) })
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], Run{Report: report, Dirs: []string{dir}})
	}
	runs := make([]Run, len(groups))
	for i, group := range groups {
		if runs[i], err = join(group); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.Name(), b.Name()) })
	return runs, nil
}

func join(parts []Run) (Run, error) {
	run := Run{Report: parts[0].Report, Evidence: map[string]string{}, parts: parts}
	run.Results, run.Seconds, run.Shards, run.ShardCount = []Result{}, 0, []int{1}, 1
	shards := map[int][]Report{}
	for _, part := range parts {
		run.Dirs = append(run.Dirs, part.Dirs...)
		if len(part.Shards) < part.ShardCount {
			shards[part.ShardCount] = append(shards[part.ShardCount], part.Report)
		}
		run.add(part)
	}
	for _, set := range shards {
		if err := checkShards(set); err != nil {
			return Run{}, fmt.Errorf("%s: %w", strings.Join(run.Dirs, ", "), err)
		}
	}
	slices.SortFunc(run.Results, func(a, b Result) int { return cmp.Compare(a.ID, b.ID) })
	return run, nil
}

func (r *Run) add(part Run) {
	r.addFacts(part.Report)
	for _, result := range part.Results {
		// The path is made complete before the merge, so that it identifies the directory of whichever result is kept.
		relative := result.Evidence
		if relative != "" {
			result.Evidence = filepath.Join(part.Dirs[0], relative)
		}
		i := slices.IndexFunc(r.Results, func(other Result) bool { return other.ID == result.ID })
		if i < 0 {
			i, r.Results = len(r.Results), append(r.Results, result)
		} else {
			r.Results[i] = r.Results[i].And(result)
		}
		if relative != "" && r.Results[i].Evidence == result.Evidence {
			r.Evidence[result.ID], r.Results[i].Evidence = result.Evidence, relative
		}
	}
}

// HasRuns reports whether Collect would find anything in or below the directory.
func HasRuns(dir string) bool {
	found, err := search(dir, maxDepth)
	return found != nil || err != nil
}

// find returns each directory that holds a report, once.
func find(dirs []string) ([]string, error) {
	var found []string
	seen := map[string]bool{}
	for _, dir := range dirs {
		below, err := search(dir, maxDepth)
		if err == nil && below == nil {
			err = errors.New("there is no " + JSONFile + " in or below it")
		}
		if err != nil {
			return nil, fault.New(fault.BadInput, "cannot use %s: %w", dir, err).Advise("Give a directory that 'drydock-conformance run' wrote, or one above it.")
		}
		for _, path := range below {
			absolute, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			if !seen[absolute] {
				seen[absolute], found = true, append(found, path)
			}
		}
	}
	if len(found) > maxReports {
		return nil, fault.New(fault.BadInput, "these directories hold %d reports, and the limit is %d", len(found), maxReports)
	}
	return found, nil
}

func search(dir string, depth int) (found []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	// A JUnit file alone counts too, so that a report that was lost is named and not passed over.
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == JSONFile || e.Name() == JUnitFile }) {
		return []string{dir}, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && depth > 0 {
			below, err := search(filepath.Join(dir, entry.Name()), depth-1)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		}
	}
	return found, nil
}
