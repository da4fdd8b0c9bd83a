package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/redact"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

// job is a file that tells a spec's process what to do, and then holds its outcome.
type job struct {
	ID, Tool, Cluster, Driver, Dir, Workload, EvidenceDir string
	Info                                                  tool.Info
	Machines                                              []tool.Machine
	Seed                                                  int64
	KeepFailed                                            bool
	// Env is the sandbox's.
	Env        []string
	HostBefore *hoststate.Settings

	framework.Verdict
}

const jobFile = "job.json"

// Adapter returns the constructor of the tool that a value of --tool names.
type Adapter func(name string) (func(*tool.Sandbox) tool.Tool, error)

// open reads the job in dir, and returns the constructor of its tool and its sandbox.
func (j *job) open(dir string, adapter Adapter) (func(*tool.Sandbox) tool.Tool, *tool.Sandbox, error) {
	if err := j.read(filepath.Join(dir, jobFile)); err != nil {
		return nil, nil, fault.New(fault.BadInput, "%s holds no cluster of a spec: %w", dir, err).Advise("Give the directory that --keep-failed named.")
	}
	newTool, err := adapter(j.Tool)
	if err != nil {
		return nil, nil, err
	}
	sandbox := &tool.Sandbox{Cluster: j.Cluster, Driver: j.Driver, Dir: j.Dir, Machines: j.Machines, Features: j.Info.Features, Env: j.Env}
	return newTool, sandbox, nil
}

func (j *job) read(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, j)
}

func (j *job) write(path string) error {
	content, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// RunJob runs the spec that the job in dir names, and stores its verdict there. It is all that a spec's process does.
func RunJob(dir string, find func(id string) framework.Spec, adapter Adapter) error {
	var j job
	newTool, sandbox, err := j.open(dir, adapter)
	if err != nil {
		return err
	}
	j.Verdict = framework.Run(find(j.ID), j.setup(newTool, sandbox))
	return j.write(filepath.Join(dir, jobFile))
}

func (j *job) setup(newTool func(*tool.Sandbox) tool.Tool, sandbox *tool.Sandbox) framework.Setup {
	return framework.Setup{
		Tool: newTool(sandbox), NewTool: newTool, Sandbox: sandbox, Features: j.Info.Features, Withheld: j.Info.Withheld, Seed: j.Seed, KeepFailed: j.KeepFailed,
		Workload: j.Workload, EvidenceDir: j.EvidenceDir, Timeouts: framework.NewTimeouts(j.Info.Slowdown), HostBefore: j.HostBefore,
	}
}

// Discard deletes a cluster that KeepFailed left in dir.
func Discard(ctx context.Context, dir string, adapter Adapter) error {
	var j job
	newTool, sandbox, err := j.open(dir, adapter)
	if err != nil {
		return err
	}
	if !sandboxes.IsOwn(sandbox) {
		return fault.New(fault.BadInput, "%s holds no cluster of a spec", dir)
	}
	return sweep(ctx, newTool, sandbox, j.Info.Slowdown)
}

// evidenceDir is relative to the report.
func evidenceDir(p promise.Promise, round int) string {
	dir := filepath.Join(reports.EvidenceDir, strings.ReplaceAll(p.ID, "/", "-"))
	if round > 1 {
		dir += fmt.Sprint(".", round)
	}
	return dir
}

func (r *Runner) newJob(p promise.Promise, round int) job {
	j := job{
		ID: p.ID, Tool: r.ToolArgument, Workload: r.workload, Info: r.info, Machines: r.Machines,
		EvidenceDir: filepath.Join(r.ReportDir, evidenceDir(p, round)), Seed: r.Seed, KeepFailed: r.KeepFailed,
	}
	// Only the very first spec may be blamed for everything that has changed since then.
	if p.First && !r.hostUsed.Swap(true) {
		j.HostBefore = r.hostBefore
	}
	return j
}

// runSpec returns the result of a process that runs the spec.
func (r *Runner) runSpec(ctx context.Context, p promise.Promise, round int) (reports.Result, clusterFacts) {
	result, evidence := r.pending(p), evidenceDir(p, round)
	j := r.newJob(p, round)
	log, err := r.runJob(ctx, &j)
	j.Verdict = r.leftover.adjust(j.ID, j.Verdict)
	switch {
	case err != nil:
		result.Outcome, result.Message = reports.Errored, redact.Text(strings.TrimSpace(j.Message+"\n"+err.Error()))
	case j.Outcome != "":
		result.Outcome, result.Message = j.Outcome, j.Message
	}
	result.Steps = j.Steps
	if result.Outcome.Bad() {
		result.Evidence = filepath.ToSlash(evidence)
		err = errors.Join(os.MkdirAll(j.EvidenceDir, 0o755), os.WriteFile(filepath.Join(j.EvidenceDir, "spec.log"), []byte(redact.Text(log)), 0o644))
	} else {
		err = os.RemoveAll(j.EvidenceDir)
	}
	if err != nil {
		result.Message += "\n" + err.Error()
	}
	return result, clusterFacts{j.KubernetesVersion, j.ImageOrigin}
}

func (r *Runner) runJob(ctx context.Context, j *job) (log string, err error) {
	sandbox, err := r.newSandbox(ctx)
	if err != nil {
		return "", err
	}
	defer func() {
		discard := shell.ToPaste(r.SpecCommand[0], "discard", sandbox.Dir)
		if !r.KeepFailed || !j.Outcome.Bad() {
			if sweepErr := sweep(ctx, r.NewTool, sandbox, r.info.Slowdown); sweepErr != nil {
				err = errors.Join(err, fmt.Errorf("%w\nTo try again: %s", sweepErr, discard))
			}
			return
		}
		r.kept.Store(true)
		j.Message += fmt.Sprintf("\nThe cluster %s was kept. Its kubeconfig is %s, and the tool's state is in %s.\nDelete it: %s",
			sandbox.Cluster, sandbox.Kubeconfig(), sandbox.StateDir(), discard)
	}()
	j.Cluster, j.Driver, j.Dir, j.Env = sandbox.Cluster, sandbox.Driver, sandbox.Dir, sandbox.Env
	path := filepath.Join(sandbox.Dir, jobFile)
	if err := j.write(path); err != nil {
		return "", err
	}

	cmd := exec.CommandContext(ctx, r.SpecCommand[0], slices.Concat(r.SpecCommand[1:], []string{sandbox.Dir})...)
	// The process is detached from the terminal, because Ginkgo skips its clean-up at a
	// second Ctrl-C. It gets exactly one interrupt, from here.
	cmd.SysProcAttr = detach.Attributes()
	cmd.Cancel = func() error { return detach.Interrupt(cmd.Process) }
	cmd.WaitDelay = framework.NewTimeouts(r.info.Slowdown).Cleanup
	output := &specOutput{to: r.Progress}
	cmd.Stdout, cmd.Stderr = output, output
	err = cmd.Run()
	if cmd.ProcessState == nil && ctx.Err() == nil {
		return "", err
	}
	if err := j.read(path); err != nil || j.Outcome != "" || ctx.Err() != nil {
		return output.log.String(), err
	}
	return output.log.String(), fmt.Errorf("the spec's process ended with no result (%s); see spec.log", cmd.ProcessState)
}

// sweep deletes the spec's cluster again, in case its process died before it could, and deletes the spec's other clusters.
func sweep(ctx context.Context, newTool func(*tool.Sandbox) tool.Tool, sandbox *tool.Sandbox, slowdown int) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), framework.NewTimeouts(slowdown).Cleanup)
	defer cancel()
	siblings, err := sandboxes.Siblings(sandbox)
	for _, s := range append(siblings, sandbox) {
		subject := newTool(s)
		if deleteErr := subject.Delete(ctx); deleteErr != nil && !isAbsent(ctx, subject) {
			err = errors.Join(err, fmt.Errorf("the cluster %s is left in %s: %w", s.Cluster, s.StateDir(), deleteErr))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(sandbox.Dir)
}

// isAbsent excuses a tool that fails to delete a cluster twice, which is for create/delete to judge.
func isAbsent(ctx context.Context, subject tool.Tool) bool {
	status, err := subject.Status(ctx)
	return err == nil && status.State == tool.Absent
}
