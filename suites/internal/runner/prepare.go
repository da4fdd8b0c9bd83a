package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

func (r *Runner) prepare(ctx context.Context, promises []framework.Promise) (archive string, err error) {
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
	// Even an empty shard writes its report, so that it can be merged with the others.
	if err := r.write(); err != nil || len(promises) == 0 {
		return "", err
	}
	var needs []tool.Feature
	for _, promise := range promises {
		if missingFeatures(promise, r.info.Features) != "" {
			continue
		}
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
