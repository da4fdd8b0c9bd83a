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
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/redact"
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/harness"
)

// runsDir holds the sandboxes, within the cache.
const runsDir = "runs"

// Runner is one run.
type Runner struct {
	// Subject needs Tool, Driver and SuiteVersion; the tool supplies the rest.
	Subject     reports.Subject
	RequireCore bool
	// NewTool is what the spec's process gets for ToolArgument.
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
	// Rerun is the command that repeats the run, less a regular expression on IDs at its very end.
	Rerun string
	// HasReleases declares tool.Releases.
	HasReleases bool
	// Workload returns the archive of the test workload's image.
	Workload func(context.Context) (string, error)
	// SpecCommand runs a program that calls RunJob with the folder appended to it.
	SpecCommand []string
	// Parallel is how many specs run at once. 0 leaves it to the driver's weight.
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
	kept    atomic.Bool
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
	for round := 1; round <= max(r.Repeat, 1); round++ {
		for _, i := range order(promises, r.Seed, round) {
			missing := missingFeatures(promises[i], r.info.Features)
			if missing != "" && round > 1 {
				continue
			}
			alone := promises[i].Alone && missing == ""
			if alone {
				_ = group.Wait() // The last Wait returns the same.
			}
			group.Go(func() error { return r.check(ctx, i, r.pending(promises[i]), missing, round, archive) })
		}
		_ = group.Wait()
	}
	err = errors.Join(group.Wait(), ctx.Err())
	return r.report, err
}

func (r *Runner) check(ctx context.Context, i int, result reports.Result, missing string, round int, workload string) error {
	began, version := time.Now(), ""
	switch {
	case ctx.Err() != nil:
		return nil
	case missing != "":
		result.Outcome, result.Message = reports.Unsupported, missing
	case r.kept.Load() && slices.Contains(r.info.Features, tool.WholeMachine):
		result.Message = "a failed spec's cluster was kept, and has the machine"
	default:
		result, version = r.runSpec(ctx, result, round, workload)
	}
	result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()

	r.mu.Lock()
	defer r.mu.Unlock()
	joined := result
	if round > 1 {
		joined = r.results[i].And(result)
	}
	// A result has one folder of evidence, and the next run removes only those.
	var err error
	for _, dropped := range []string{r.results[i].Evidence, result.Evidence} {
		if dropped != "" && dropped != joined.Evidence {
			err = os.RemoveAll(filepath.Join(r.ReportDir, dropped))
		}
	}
	if result.Evidence != "" {
		result.Evidence = joined.Evidence
	}
	_, _ = io.WriteString(r.Out, result.Text(r.ReportDir))
	r.results[i] = joined
	// Passes count only when all are in, so that a run that is cut short cannot hide a flake.
	if passes := max(joined.Passes, 1); joined.Outcome == reports.Passed && passes < r.Repeat {
		joined.Outcome, joined.Message = reports.NotRun, fmt.Sprintf("the run ended after %d of %d rounds, which passed", passes, r.Repeat)
	}
	r.report.Results[i], r.report.KubernetesVersion = joined, cmp.Or(r.report.KubernetesVersion, version)
	return errors.Join(err, r.write())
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
		r.report.Results[i].Outcome, r.report.Results[i].Message = reports.Errored, redact.Text("set-up failed: "+cause.Error())
	}
	return errors.Join(cause, r.write())
}

func (r *Runner) pending(promise harness.Promise) reports.Result {
	return reports.Result{
		ID: promise.ID, Level: promise.Level, Promise: promise.Text, Outcome: reports.NotRun, Message: "the run ended before this spec did",
		Rerun: r.Rerun + shell.Join("^"+promise.ID+"$"),
	}
}

// begin replaces the last run's report, so that not even a kill leaves a stale pass behind.
func (r *Runner) begin(promises []harness.Promise, selection Selection) error {
	r.report = reports.Report{
		Subject: r.Subject, Host: r.Host, Seed: r.Seed, Started: time.Now().UTC(), RequireCore: r.RequireCore,
	}
	r.report.Shards, r.report.ShardCount = selection.Shard()
	for _, promise := range promises {
		r.report.Results = append(r.report.Results, r.pending(promise))
	}
	r.results = slices.Clone(r.report.Results)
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
	r.info, r.report.Host.Setup = info, info.Setup
	r.Parallel = cmp.Or(r.Parallel, defaultParallel(info.Features))
	if slices.Contains(info.Features, tool.WholeMachine) {
		r.Parallel = 1
	}
	if r.Host.TestHost {
		r.info.Features = append(r.info.Features, tool.TestHost)
	}
	if r.HasReleases {
		r.info.Features = append(r.info.Features, tool.Releases)
	}
	// An empty shard, too, has to say which run it is part of.
	if err := r.write(); err != nil || len(promises) == 0 {
		return "", err
	}
	var needs []tool.Feature
	for _, promise := range promises {
		needs = append(needs, promise.Needs...)
		needs = append(needs, slices.DeleteFunc(slices.Clone(promise.Uses), func(f tool.Feature) bool { return !slices.Contains(info.Features, f) })...)
	}
	if err := subject.Prepare(ctx, needs); err != nil {
		return "", err
	}
	archive, err = r.Workload(ctx)
	_, _ = fmt.Fprintf(r.Progress, "checking %d promises of %s, %d at a time, with seed %d\n", len(promises), r.Subject.Name(), r.Parallel, r.Seed)
	return archive, err
}

// NewSandbox names a new cluster. Its folder is yet to be made.
func NewSandbox(cache, driver string) *tool.Sandbox {
	name := "e2e-" + strings.ToLower(rand.Text()[:8])
	return &tool.Sandbox{Cluster: name, Driver: driver, Dir: filepath.Join(cache, runsDir, name)}
}

func (r *Runner) newSandbox() (*tool.Sandbox, error) {
	sandbox := NewSandbox(r.Cache, r.Subject.Driver)
	sandbox.Machines = r.Machines
	return sandbox, os.MkdirAll(sandbox.Dir, 0o700)
}

func (r *Runner) write() error {
	r.report.Seconds = time.Since(r.report.Started).Round(time.Millisecond).Seconds()
	return r.report.Write(r.ReportDir)
}
