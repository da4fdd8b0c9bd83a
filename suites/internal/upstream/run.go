package upstream

import (
	"cmp"
	"context"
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

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/redact"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/runner"
)

// batchSize is how many specs one e2e.test process runs. It balances the seconds of
// start-up against the results that an interruption loses.
const batchSize = 6

// Run is one run of the upstream specs, or the rest of an interrupted one.
type Run struct {
	Cluster
	// Report must have the Subject and the Host set. The tool's details are filled in later.
	Report    reports.Report
	ReportDir string
	Selection runner.Selection
	Parallel  int
	// Resume keeps the results of the report in ReportDir.
	Resume bool
	// Rerun is the command that repeats the run. A regular expression is appended to it, with no space.
	Rerun string
	// Out gets a line for each result.
	Out io.Writer

	mu    sync.Mutex
	began time.Time
}

// Run writes the report before the cluster is made, and after each batch.
func (r *Run) Run(ctx context.Context) (err error) {
	r.began = time.Now()
	defer func() { err = errors.Join(err, r.delete(ctx)) }()
	if err := r.prepare(ctx, &r.Report); err != nil {
		return err
	}
	all, _, err := r.ginkgo(ctx, "list", "--ginkgo.dry-run")
	if err != nil {
		return err
	}
	due, err := r.begin(runner.Pick(r.Selection, all, func(s spec) []string { return []string{s.id(), s.FullText()} }))
	if err != nil || due == nil {
		return err
	}
	if err := r.start(ctx); err != nil {
		return err
	}
	status, _ := r.Tool.Status(ctx) // The origin is optional, so a status that fails does not end the run.
	r.Report.AddImageOrigin(status.ImageOrigin)

	serial := slices.DeleteFunc(slices.Clone(due), func(s spec) bool { return !s.serial() })
	due = slices.DeleteFunc(due, spec.serial)
	r.Progress.Note("checking %d specs %d at a time, and then %d alone", len(due), r.Parallel, len(serial))
	// Sorting by hash spreads the slow specs of one family over the batches.
	slices.SortFunc(due, func(a, b spec) int { return cmp.Compare(hashOf(a), hashOf(b)) })
	if err := r.checkAll(ctx, due, r.Parallel); err != nil {
		return err
	}
	return r.checkAll(ctx, serial, 1)
}

func hashOf(s spec) string { return s.id()[strings.LastIndex(s.id(), "-"):] }

// begin replaces the last report, and returns the specs that have yet to run.
func (r *Run) begin(specs []spec) (due []spec, err error) {
	r.Report.Started = time.Now().UTC()
	r.Report.Shards, r.Report.ShardCount = r.Selection.Shard()
	var last reports.Report
	if r.Resume {
		if last, err = reports.Read(r.ReportDir); err != nil {
			return nil, err
		}
		if last.Subject != r.Report.Subject {
			return nil, fault.New(fault.BadInput, "the run in %s is of %+v, and this one of %+v", r.ReportDir, last.Subject, r.Report.Subject).
				Advise("Leave --resume out, to begin again.")
		}
		for _, old := range last.Results {
			if !slices.ContainsFunc(specs, func(s spec) bool { return s.id() == old.ID }) {
				return nil, fault.New(fault.BadInput, "the run in %s has %s, which this one would drop", r.ReportDir, old.ID).
					Advise("Give that run's --focus and --shard.")
			}
		}
		r.Report.ImageOrigin = last.ImageOrigin
		r.Report.Started, r.began = last.Started, r.began.Add(-time.Duration(last.Seconds)*time.Second)
	}
	for _, s := range specs {
		result := reports.Result{
			ID: s.id(), Level: reports.Extended, Promise: s.FullText(), Outcome: reports.NotRun, Message: "the run ended before this spec did",
			Rerun: r.Rerun + shell.Join(s.id()),
		}
		// Failures are kept too, or resuming would be a way to retry them.
		if i := slices.IndexFunc(last.Results, func(old reports.Result) bool { return old.ID == s.id() && old.Outcome != reports.NotRun }); i >= 0 {
			result = last.Results[i]
		} else {
			due = append(due, s)
		}
		r.Report.Results = append(r.Report.Results, result)
	}
	if !r.Resume {
		err = reports.ClearEvidence(r.ReportDir)
	}
	return due, errors.Join(err, r.write())
}

func (r *Run) write() error {
	r.Report.Seconds = time.Since(r.began).Round(time.Millisecond).Seconds()
	return r.Report.Write(r.ReportDir)
}

func (r *Run) checkAll(ctx context.Context, specs []spec, parallel int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for batch := range slices.Chunk(specs, min(batchSize, len(specs)/parallel+1)) {
		group.Go(func() error { return r.check(ctx, batch) })
	}
	return group.Wait()
}

func (r *Run) check(ctx context.Context, batch []spec) error {
	// Ginkgo's default of an hour would not grow with the slowdown.
	args := []string{fmt.Sprint("--ginkgo.timeout=", batchSize*r.timeouts.Spec)}
	for _, s := range batch {
		args = append(args, "--ginkgo.focus="+s.focus())
	}
	ran, setUp, err := r.ginkgo(ctx, hashOf(batch[0]), args...)
	if ctx.Err() != nil || err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range ran {
		if outcome, message := s.judge(); outcome != "" {
			err = errors.Join(err, r.record(s, outcome, message))
		}
	}
	if setUp != "" {
		err = errors.Join(err, fmt.Errorf("upstream's suite finds the cluster unfit: %s", redact.Text(setUp)))
	}
	return errors.Join(err, r.write())
}

func (r *Run) record(s spec, outcome reports.Outcome, message string) (err error) {
	i := slices.IndexFunc(r.Report.Results, func(result reports.Result) bool { return result.ID == s.id() })
	if i < 0 {
		return fmt.Errorf("a spec ran that was not asked for: %s", s.FullText())
	}
	result := &r.Report.Results[i]
	result.Outcome, result.Message, result.Seconds = outcome, message, s.RunTime.Round(time.Millisecond).Seconds()
	shown := *result
	if outcome.Bad() {
		result.Evidence = reports.EvidenceDir + "/" + strings.ReplaceAll(result.ID, "/", "-")
		dir := filepath.Join(r.ReportDir, result.Evidence)
		err = errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "spec.log"), []byte(redact.Text(s.CombinedOutput())), 0o644))
		shown.Evidence, shown.Message = result.Evidence, result.Promise+"\n"+shell.Tail(message, 20)
	}
	_, _ = io.WriteString(r.Out, shown.Text(r.ReportDir))
	return err
}
