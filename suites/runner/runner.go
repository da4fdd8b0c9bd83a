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
	"runtime"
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
}

// Run checks the selected promises. An error means that the run itself went
// wrong; the report is written even then.
func (r *Runner) Run(ctx context.Context, all []harness.Promise, selection Selection) (reports.Report, error) {
	promises := selection.From(all)
	if err := r.begin(promises, selection); err != nil {
		return r.report, err
	}
	features, archive, err := r.prepare(ctx, promises)
	if err != nil {
		if ctx.Err() != nil {
			return r.report, ctx.Err()
		}
		for i := range r.report.Results {
			r.report.Results[i].Outcome, r.report.Results[i].Message = reports.Errored, reports.Redact("set-up failed: "+err.Error())
		}
		return r.report, errors.Join(err, r.write())
	}

	var group errgroup.Group
	group.SetLimit(r.Parallel)
	for i, promise := range promises {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			began, result := time.Now(), pending(promise)
			if missing := missingFeatures(promise, features); missing != "" {
				result.Outcome, result.Message = reports.Unsupported, "the tool does not declare: "+missing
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

// defaultParallel runs virtual machines one spec at a time: three of them fill a laptop's memory.
func defaultParallel(features []tool.Feature) int {
	if slices.Contains(features, tool.OwnClock) {
		return 1
	}
	return min(runtime.NumCPU(), 4)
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

func (r *Runner) prepare(ctx context.Context, promises []harness.Promise) (features []tool.Feature, archive string, err error) {
	sandbox, err := r.newSandbox()
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(sandbox.Dir)) }()
	sandbox.Progress = r.Progress
	subject := r.NewTool(sandbox)
	info, err := subject.Describe(ctx)
	if err != nil {
		return nil, "", err
	}
	r.report.ToolVersion, r.report.KubernetesVersion = info.Version, info.KubernetesVersion
	r.slowdown = info.Slowdown
	r.Parallel = cmp.Or(r.Parallel, defaultParallel(info.Features))
	// An empty shard, too, has to say which run it is part of.
	if err := r.write(); err != nil || len(promises) == 0 {
		return nil, "", err
	}
	var needs []tool.Feature
	for _, promise := range promises {
		needs = append(needs, promise.Needs...)
	}
	if err := subject.Prepare(ctx, needs); err != nil {
		return nil, "", err
	}
	archive, err = r.Workload(ctx)
	_, _ = fmt.Fprintf(r.Progress, "checking %d promises of %s on %s, %d at a time\n", len(promises), r.Subject.Tool, r.Subject.Driver, r.Parallel)
	return info.Features, archive, err
}

func (r *Runner) newSandbox() (*tool.Sandbox, error) {
	name := "e2e-" + strings.ToLower(rand.Text()[:8])
	sandbox := &tool.Sandbox{Cluster: name, Driver: r.Subject.Driver, Dir: filepath.Join(r.Cache, "runs", name), Transcript: io.Discard}
	return sandbox, os.MkdirAll(sandbox.Dir, 0o700)
}

func missingFeatures(promise harness.Promise, declared []tool.Feature) string {
	var missing []string
	for _, feature := range promise.Needs {
		if !slices.Contains(declared, feature) {
			missing = append(missing, string(feature))
		}
	}
	return strings.Join(missing, ", ")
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
