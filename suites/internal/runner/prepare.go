package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/hoststate"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

func (r *Runner) newSandbox(ctx context.Context) (*tool.Sandbox, error) {
	sandbox := sandboxes.New(r.Cache, r.Subject.Driver)
	sandbox.Machines, sandbox.Features = r.Machines, r.info.Features
	return sandbox, sandboxes.Create(ctx, sandbox)
}

// withTool calls use with a tool in a sandbox that no spec has.
func (r *Runner) withTool(ctx context.Context, use func(tool.Tool) error) error {
	sandbox, err := r.newSandbox(ctx)
	if err != nil {
		return err
	}
	sandbox.Progress = r.Progress
	err = use(r.NewTool(sandbox))
	return errors.Join(err, os.RemoveAll(sandbox.Dir))
}

// describe asks the tool what it is, and adds the features that follow from that and from the run.
func (r *Runner) describe(ctx context.Context) error {
	if err := r.withTool(ctx, func(subject tool.Tool) (err error) {
		if stager, can := subject.(extras.Stager); can {
			r.late = stager.LateFeatures()
		}
		r.info, err = subject.Describe(ctx)
		return err
	}); err != nil {
		return err
	}
	if !slices.Contains(r.info.Features, tool.CustomLayout) && !slices.Contains(r.info.Features, tool.Kubeadm) {
		r.info.Features = append(r.info.Features, tool.Kubeadm)
	}
	r.report.ToolVersion, r.report.KubernetesVersion, r.report.Host.Setup = r.info.Version, r.info.KubernetesVersion, r.info.Setup
	r.report.Slowdown, r.report.Features = max(r.info.Slowdown, 1), nil
	for _, feature := range slices.Sorted(slices.Values(r.info.Features)) {
		r.report.Features = append(r.report.Features, string(feature))
	}
	r.Parallel = cmp.Or(r.Parallel, defaultParallel(r.info.Features))
	if slices.Contains(r.info.Features, tool.WholeMachine) {
		r.Parallel = 1
	}
	if r.Host.TestHost {
		r.info.Features = append(r.info.Features, tool.TestHost)
	}
	if r.HasReleases {
		r.info.Features = append(r.info.Features, tool.Releases)
	}
	return nil
}

// prepare does the slow work that the promises need, except for the late features.
func (r *Runner) prepare(ctx context.Context, promises []promise.Promise) (err error) {
	if slices.ContainsFunc(promises, func(p promise.Promise) bool { return p.First && p.Unmet(r.info.Features) == "" }) {
		r.hostBefore = new(hoststate.Settings)
		if *r.hostBefore, err = hoststate.ReadSettings(ctx); err != nil {
			return err
		}
	}
	if err := r.prepareTool(ctx, slices.DeleteFunc(slices.Clone(promises), r.isLate)); err != nil {
		return err
	}
	r.workload, err = r.Workload(ctx)
	return err
}

// prepareLate does the rest of that work.
func (r *Runner) prepareLate(ctx context.Context, promises []promise.Promise) error {
	if !slices.ContainsFunc(promises, r.isLate) {
		return nil
	}
	return r.prepareTool(ctx, promises)
}

// isLate reports whether the promise must wait for prepareLate. One that runs first does not, since it is to find the host untouched by other specs.
func (r *Runner) isLate(p promise.Promise) bool {
	return !p.First && p.Unmet(r.info.Features) == "" &&
		slices.ContainsFunc(slices.Concat(p.Needs, p.Uses), func(feature tool.Feature) bool { return slices.Contains(r.late, feature) })
}

func (r *Runner) prepareTool(ctx context.Context, promises []promise.Promise) error {
	var needs []tool.Feature
	for _, p := range promises {
		if p.Unmet(r.info.Features) == "" {
			needs = slices.Concat(needs, p.Needs, p.Uses)
		}
	}
	// A tool is told only of features that it, or the run, has declared.
	needs = slices.DeleteFunc(needs, func(need tool.Feature) bool { return need == tool.Kubeadm || !slices.Contains(r.info.Features, need) })
	return r.withTool(ctx, func(subject tool.Tool) error { return subject.Prepare(ctx, needs) })
}
