package runner

import (
	"context"
	"flag"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// RunInProcess runs the specs as an ordinary Ginkgo suite: Ginkgo's own flags select them, and it prints the results. It
// writes no report, and only the evidence of a failed spec goes to ReportDir.
func (r *Runner) RunInProcess(ctx context.Context, t ginkgo.GinkgoTestingT, specs framework.Specs) error {
	if err := r.describe(ctx); err != nil {
		return err
	}
	// Ginkgo decides the order, so no spec can be left for later.
	r.late = nil
	if err := r.prepare(ctx, specs.Promises()); err != nil {
		return err
	}
	// Ginkgo does not run the spec that needs it first.
	r.hostBefore = nil
	timeouts := framework.NewTimeouts(r.info.Slowdown)
	framework.Declare(specs, timeouts, func() framework.Setup {
		report := ginkgo.CurrentSpecReport()
		p := promise.Parse(report.LeafNodeText, report.Labels())
		if unmet := p.Unmet(r.info.Features); unmet != "" {
			ginkgo.Skip(unmet)
		}
		sandbox, err := r.newSandbox(ctx)
		framework.Arrange(err)
		ginkgo.DeferCleanup(func(ctx context.Context) error { return sweep(ctx, r.NewTool, sandbox, r.info.Slowdown) }, ginkgo.NodeTimeout(timeouts.Cleanup))
		j := r.newJob(p, 1)
		return j.setup(r.NewTool, sandbox)
	})
	ginkgo.RunSpecs(t, r.Subject.Name(), suiteConfig())
	return nil
}

// suiteConfig drops Ginkgo's default limit of an hour, because the suite takes longer and each spec has its own.
func suiteConfig() types.SuiteConfig {
	config, _ := ginkgo.GinkgoConfiguration()
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "ginkgo.timeout" })
	if !given {
		config.Timeout = 0
	}
	return config
}
