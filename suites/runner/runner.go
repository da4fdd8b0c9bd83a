// Package runner runs promises, each in a process and a cluster of its own,
// and keeps the report on disk true from the first moment to the last.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/tool"
)

// Runner is one run.
type Runner struct {
	// Subject needs Tool, Driver and SuiteVersion; the tool supplies the rest.
	Subject     reports.Subject
	RequireCore bool
	NewTool     func(*tool.Sandbox) tool.Tool
	// Machines are for a Remote driver. InTestHost lets specs change the host.
	Machines   []tool.Machine
	InTestHost bool
	// Workload returns the archive of the test workload's image.
	Workload func(context.Context) (string, error)
	// SpecCommand runs a program that calls RunJob with the path appended to it.
	SpecCommand []string
	// Parallel is how many specs run at once. 0 leaves it to the driver's weight.
	Parallel int
	// Cache holds built images and, while they exist, the specs' clusters: on
	// one file system, a tool can link instead of copying.
	Cache     string
	ReportDir string
	// Out gets a line for each result, and Progress the rest.
	Out, Progress io.Writer

	mu       sync.Mutex
	report   reports.Report
	slowdown int
	features []tool.Feature
}

// Run checks the selected promises. An error means that the run itself went
// wrong; the report is written even then.
func (r *Runner) Run(ctx context.Context, all []harness.Promise, selection Selection) (reports.Report, error) {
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
	for _, i := range sharedFirst(promises) {
		promise := promises[i]
		alone := promise.Alone && missingFeatures(promise, r.features) == ""
		if alone {
			_ = group.Wait() // The last Wait returns the same.
		}
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			began, result := time.Now(), pending(promise)
			if missing := missingFeatures(promise, r.features); missing != "" {
				result.Outcome, result.Message = reports.Unsupported, missing
			} else {
				result = r.runSpec(ctx, result, archive)
			}
			result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
			return r.record(i, result)
		})
	}
	err = errors.Join(group.Wait(), ctx.Err())
	return r.report, err
}

// Delegate keeps the report true while another process runs the promises and replaces it.
func (r *Runner) Delegate(ctx context.Context, all []harness.Promise, selection Selection, run func(context.Context) (began bool, err error)) error {
	if err := r.begin(selection.From(all), selection); err != nil {
		return err
	}
	began, err := run(ctx)
	if !began {
		return r.abandon(ctx, err)
	}
	return err
}

// abandon records that no spec could run.
func (r *Runner) abandon(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for i := range r.report.Results {
		r.report.Results[i].Outcome, r.report.Results[i].Message = reports.Errored, reports.Redact("set-up failed: "+cause.Error())
	}
	return errors.Join(cause, r.write())
}

func pending(promise harness.Promise) reports.Result {
	return reports.Result{
		ID: promise.ID, Level: promise.Level, Promise: promise.Text, Outcome: reports.NotRun, Message: "the run ended before this spec did",
	}
}

// begin replaces the last run's report, so that not even a kill leaves a stale pass behind.
func (r *Runner) begin(promises []harness.Promise, selection Selection) error {
	r.report = reports.Report{
		Subject: r.Subject, Started: time.Now().UTC(), RequireCore: r.RequireCore,
		Shards: []int{selection.shard}, ShardCount: selection.shardCount,
	}
	for _, promise := range promises {
		r.report.Results = append(r.report.Results, pending(promise))
	}
	return errors.Join(reports.ClearEvidence(r.ReportDir), r.write())
}

func (r *Runner) prepare(ctx context.Context, promises []harness.Promise) (archive string, err error) {
	sandbox, err := r.newSandbox()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(sandbox.Dir)) }()
	sandbox.Progress = r.Progress
	subject := r.NewTool(sandbox)
	info, err := subject.Describe(ctx)
	if err != nil {
		return "", err
	}
	r.report.ToolVersion, r.report.KubernetesVersion = info.Version, info.KubernetesVersion
	r.slowdown = info.Slowdown
	r.Parallel = cmp.Or(r.Parallel, defaultParallel(info.Features))
	if r.features = info.Features; slices.Contains(r.features, tool.WholeMachine) {
		r.Parallel = 1
	}
	if r.InTestHost {
		r.features = append(r.features, tool.TestHost)
	}
	// An empty shard, too, has to say which run it is part of.
	if err := r.write(); err != nil || len(promises) == 0 {
		return "", err
	}
	var needs []tool.Feature
	for _, promise := range promises {
		needs = append(needs, promise.Needs...)
	}
	if err := subject.Prepare(ctx, needs); err != nil {
		return "", err
	}
	archive, err = r.Workload(ctx)
	_, _ = fmt.Fprintf(r.Progress, "checking %d promises of %s on %s, %d at a time\n", len(promises), r.Subject.Tool, r.Subject.Driver, r.Parallel)
	return archive, err
}

func (r *Runner) newSandbox() (*tool.Sandbox, error) {
	name := "e2e-" + strings.ToLower(rand.Text()[:8])
	sandbox := &tool.Sandbox{Cluster: name, Driver: r.Subject.Driver, Dir: filepath.Join(r.Cache, "runs", name), Machines: r.Machines, Transcript: io.Discard}
	return sandbox, os.MkdirAll(sandbox.Dir, 0o700)
}

func (r *Runner) record(i int, result reports.Result) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Results[i] = result
	_, _ = io.WriteString(r.Out, result.Text(r.ReportDir))
	return r.write()
}

func (r *Runner) write() error {
	r.report.Seconds = time.Since(r.report.Started).Round(time.Millisecond).Seconds()
	return r.report.Write(r.ReportDir)
}
