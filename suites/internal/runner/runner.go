// Package runner runs promises, each in a process and a cluster of its own, and
// keeps the report on disk up to date throughout the run.
package runner

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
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
	results  []reports.Result
	info     tool.Info
	kept     atomic.Bool
	leftover leftover
}

// Run checks the selected promises. An error means that the run itself went
// wrong; the report is written even then.
func (r *Runner) Run(ctx context.Context, all []framework.Promise, selection Selection) (reports.Report, error) {
	promises := selection.From(all)
	if err := r.begin(promises, selection); err != nil {
		return r.report, err
	}
	archive, err := r.prepare(ctx, promises)
	if err != nil {
		err = r.abandon(ctx, err)
		return r.report, err
	}

	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for round := 1; round <= max(r.Repeat, 1); round++ {
		for _, i := range order(promises, r.Seed, round) {
			missing := missingFeatures(promises[i], r.info.Features)
			if missing != "" && round > 1 {
				continue
			}
			alone := promises[i].Alone && missing == ""
			if alone {
				_ = group.Wait() // The final Wait returns the same error.
			}
			group.Go(func() error { return r.check(ctx, i, promises[i], missing, round, archive) })
		}
		_ = group.Wait()
	}
	err = errors.Join(group.Wait(), ctx.Err())
	return r.report, err
}

func (r *Runner) check(ctx context.Context, i int, promise framework.Promise, missing string, round int, workload string) error {
	result, began, facts := r.pending(promise), time.Now(), clusterFacts{}
	switch {
	case ctx.Err() != nil:
		return nil
	case missing != "":
		result.Outcome, result.Message = reports.Unsupported, missing
	case r.kept.Load() && slices.Contains(r.info.Features, tool.WholeMachine):
		result.Message = "a failed spec's cluster was kept, and has the machine"
	default:
		result, facts = r.runSpec(ctx, result, round, workload)
	}
	if promise.OtherVersions {
		facts = clusterFacts{}
	}
	result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return r.record(i, result, round, facts)
}

// Delegate writes the initial report, and calls run, which has another process check the
// promises and replace it. If that process never begins, the report says why.
func (r *Runner) Delegate(ctx context.Context, all []framework.Promise, selection Selection, run func(context.Context) (began bool, err error)) error {
	if err := r.begin(selection.From(all), selection); err != nil {
		return err
	}
	began, err := run(ctx)
	if !began {
		return r.abandon(ctx, err)
	}
	return err
}
