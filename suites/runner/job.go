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

	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/tool"
)

// job is a file that tells a spec's process what to do, and then holds its outcome.
type job struct {
	ID, Cluster, Driver, Dir, Workload, EvidenceDir string
	Slowdown                                        int
	Features                                        []tool.Feature
	Machines                                        []tool.Machine

	Outcome reports.Outcome
	Message string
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

// RunJob is the whole of a spec's process.
func RunJob(path string, promises []harness.Promise, newTool func(*tool.Sandbox) tool.Tool) error {
	var j job
	if err := j.read(path); err != nil {
		return err
	}
	i := slices.IndexFunc(promises, func(p harness.Promise) bool { return p.ID == j.ID })
	if i < 0 {
		return fmt.Errorf("there is no promise %q", j.ID)
	}
	sandbox := &tool.Sandbox{Cluster: j.Cluster, Driver: j.Driver, Dir: j.Dir, Machines: j.Machines}
	j.Outcome, j.Message = harness.Run(promises[i], harness.Setup{
		Tool: newTool(sandbox), Sandbox: sandbox, Features: j.Features,
		Workload: j.Workload, EvidenceDir: j.EvidenceDir, Timeouts: harness.NewTimeouts(j.Slowdown),
	})
	return j.write(path)
}

// runSpec fills in the result from a process that runs the spec.
func (r *Runner) runSpec(ctx context.Context, result reports.Result, workload string) reports.Result {
	evidence := filepath.Join(reports.EvidenceDir, strings.ReplaceAll(result.ID, "/", "-"))
	j := job{ID: result.ID, Workload: workload, Slowdown: r.slowdown, Features: r.features, Machines: r.Machines, EvidenceDir: filepath.Join(r.ReportDir, evidence)}
	log, err := r.runJob(ctx, &j)
	switch {
	case err != nil:
		result.Outcome, result.Message = reports.Errored, reports.Redact(strings.TrimSpace(j.Message+"\n"+err.Error()))
	case j.Outcome != "":
		result.Outcome, result.Message = j.Outcome, j.Message
	}
	if result.Outcome == reports.Failed || result.Outcome == reports.Errored {
		result.Evidence = filepath.ToSlash(evidence)
		if err := errors.Join(os.MkdirAll(j.EvidenceDir, 0o755),
			os.WriteFile(filepath.Join(j.EvidenceDir, "spec.log"), []byte(reports.Redact(log)), 0o644)); err != nil {
			result.Message += "\n" + err.Error()
		}
	}
	return result
}

func (r *Runner) runJob(ctx context.Context, j *job) (log string, err error) {
	sandbox, err := r.newSandbox()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, r.sweep(ctx, sandbox)) }()
	j.Cluster, j.Driver, j.Dir = sandbox.Cluster, sandbox.Driver, sandbox.Dir
	path := filepath.Join(sandbox.Dir, "job.json")
	if err := j.write(path); err != nil {
		return "", err
	}

	cmd := exec.CommandContext(ctx, r.SpecCommand[0], slices.Concat(r.SpecCommand[1:], []string{path})...)
	// Out of the terminal's reach: Ginkgo skips its clean-up at a second Ctrl-C,
	// so it gets exactly one, from here.
	cmd.SysProcAttr = detach.Attributes()
	cmd.Cancel = func() error { return detach.Interrupt(cmd.Process) }
	cmd.WaitDelay = harness.NewTimeouts(r.slowdown).Cleanup
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil && ctx.Err() == nil {
		return "", err
	}
	if err := j.read(path); err != nil || j.Outcome != "" || ctx.Err() != nil {
		return string(output), err
	}
	return string(output), fmt.Errorf("the spec's process ended with no result (%s); see spec.log", cmd.ProcessState)
}

// sweep deletes the cluster again, for a spec whose process died before it could.
func (r *Runner) sweep(ctx context.Context, sandbox *tool.Sandbox) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), harness.NewTimeouts(r.slowdown).Cleanup)
	defer cancel()
	if err := r.NewTool(sandbox).Delete(ctx); err != nil {
		return fmt.Errorf("the cluster %s is left in %s: %w", sandbox.Cluster, sandbox.StateDir(), err)
	}
	return os.RemoveAll(sandbox.Dir)
}
