// Package runner runs promises, each in a process and a cluster of its own, and
// keeps the report on disk up to date throughout the run.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/promise"
)

// Runner is one run.
type Runner struct {
	// Subject needs Tool, Driver and SuiteVersion; the tool supplies the rest.
	Subject     reports.Subject
	RequireCore bool
	// NewTool makes the tool. A spec's process finds the same constructor from ToolArgument.
	NewTool      func(*tool.Sandbox) tool.Tool
	ToolArgument string
	// Machines are for a Remote driver.
	Machines []tool.Machine
	// Host goes into the report. If it is a test host, specs may change it.
	Host reports.Host
	Seed int64
	// Repeat is how often each spec runs, if more than once.
	Repeat     int
	KeepFailed bool
	// Rerun is the command that repeats the run. A regular expression on IDs is appended to it, with no space.
	Rerun string
	// HasReleases declares tool.Releases.
	HasReleases bool
	// Workload returns the archive of the test workload's image.
	Workload func(context.Context) (string, error)
	// SpecCommand is a command that calls RunJob. The job's directory is appended as its last argument.
	SpecCommand []string
	// Parallel is how many specs run at once. 0 picks a default that suits the driver.
	Parallel int
	// Cache holds built images and, while they exist, the specs' clusters: on
	// one file system, a tool can link instead of copying.
	Cache     string
	ReportDir string
	// Out gets a line for each result, and Progress the rest.
	Out, Progress io.Writer

	mu     sync.Mutex
	report reports.Report
	// results hold what the rounds so far have shown.
	results []reports.Result
	info    tool.Info
	// workload is the archive that Workload returned.
	workload string
	// hostBefore is the state of the host before the tool was prepared, and hostUsed says whether a spec has been given it.
	hostBefore *hoststate.Settings
	hostUsed   atomic.Bool
	kept       atomic.Bool
	leftover   leftover
}

// Run checks the selected promises. An error means that the run itself went
// wrong; the report is written even then.
func (r *Runner) Run(ctx context.Context, all []promise.Promise, selection Selection) (reports.Report, error) {
	promises := selection.From(all)
	if err := r.begin(all, selection); err != nil {
		return r.report, err
	}
	if err := r.setUp(ctx, promises); err != nil {
		err = r.abandon(ctx, err)
		return r.report, err
	}

	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for round := 1; round <= max(r.Repeat, 1); round++ {
		for _, i := range order(promises, r.Seed, round) {
			unmet := promises[i].Unmet(r.info.Features)
			if unmet != "" && round > 1 {
				continue
			}
			// The final Wait returns the same error as these.
			alone := promises[i].Alone && unmet == ""
			if alone {
				_ = group.Wait()
			}
			group.Go(func() error { return r.check(ctx, i, promises[i], unmet, round) })
			if alone {
				_ = group.Wait()
			}
		}
		_ = group.Wait()
	}
	err := errors.Join(group.Wait(), ctx.Err())
	return r.report, err
}

func (r *Runner) setUp(ctx context.Context, promises []promise.Promise) error {
	if err := r.describe(ctx); err != nil {
		return err
	}
	// Even an empty shard writes its report, so that it can be merged with the others.
	if err := r.write(); err != nil || len(promises) == 0 {
		return err
	}
	if err := r.prepare(ctx, promises); err != nil {
		return err
	}
	fmt.Fprintf(r.Progress, "checking %d promises of %s, %d at a time, with seed %d\n", len(promises), r.Subject.Name(), r.Parallel, r.Seed)
	return nil
}

func (r *Runner) check(ctx context.Context, i int, p promise.Promise, unmet string, round int) error {
	result, began, facts := r.pending(p), time.Now(), clusterFacts{}
	switch {
	case ctx.Err() != nil:
		return nil
	case unmet != "":
		result.Outcome, result.Message = reports.Unsupported, unmet
	case r.kept.Load() && slices.Contains(r.info.Features, tool.WholeMachine):
		result.Message = "a failed spec's cluster was kept, and has the machine"
	default:
		result, facts = r.runSpec(ctx, p, round)
	}
	if p.OtherVersions {
		facts = clusterFacts{}
	}
	result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return r.record(i, result, round, facts)
}

// Delegate writes the initial report, and calls run, which has another process check the
// promises and replace it. If that process never begins, the report says why.
func (r *Runner) Delegate(ctx context.Context, all []promise.Promise, selection Selection, run func(context.Context) (began bool, err error)) error {
	if err := r.begin(all, selection); err != nil {
		return err
	}
	began, err := run(ctx)
	if !began {
		return r.abandon(ctx, err)
	}
	return err
}
