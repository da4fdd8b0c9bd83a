package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/pbnjay/memory"
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/fixtures/othertools"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/runner"
	"github.com/drydock/drydock/suites/internal/selfcheck"
)

const (
	maxParallel = 32
	maxRepeat   = 1000
)

func (s Suite) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Check the promises and write junit.xml, report.json and evidence/", Args: cobra.NoArgs,
		Example: "  drydock-conformance run --level core\n  drydock-conformance run --tool minikube --driver docker\n" +
			"  drydock-conformance run --focus '^ingress/' --shard 1/2 --report-dir part1",
	}
	o := s.runFlags(cmd, "")
	cmd.Flags().StringVar(&o.filter.Level, "level", "all", "the level of the promises to check: core or all")
	cmd.Flags().StringSliceVar(&o.filter.Profiles, "profile", nil, "check only the promises of the profile with this `name`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.run(cmd, s.specs().Promises()) }
	return cmd
}

func (s Suite) selfcheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "selfcheck", Short: "Test the suite itself: each spec must fail when a bug is added to the tool, and pass without it", Args: cobra.NoArgs,
		Example: "  drydock-conformance selfcheck --focus lost-key",
	}
	o := s.runFlags(cmd, "-selfcheck")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.run(cmd, selfcheck.Promises(suites.Specs)) }
	return cmd
}

type runOptions struct {
	tool, driver, reportDir, dirSuffix, rerun, rerunFailed, previous string
	filter                                                           runner.Filter
	parallel, repeat, steps                                          int
	seed                                                             int64
	keepFailed                                                       bool
	hosts                                                            *hostOptions
	suite                                                            Suite
}

func (s Suite) runFlags(cmd *cobra.Command, dirSuffix string) *runOptions {
	flags := cmd.Flags()
	o := &runOptions{filter: runner.Filter{Level: "all"}, dirSuffix: dirSuffix, hosts: hostFlags(flags), suite: s}
	flags.StringVar(&o.tool, "tool", s.toolNames()[0], strings.Join(s.toolNames(), ", ")+", or the path of an adapter")
	flags.StringVar(&o.driver, "driver", "", "the tool's driver (default native, and docker for minikube and kind)")
	flags.StringVar(&o.filter.Focus, "focus", "", "check only the promises whose ID matches this `regexp`, whatever their level")
	flags.StringVar(&o.filter.Skip, "skip", "", "leave out the promises whose ID matches this `regexp`")
	flags.StringVar(&o.rerunFailed, "rerun-failed", "", "check only the promises that did not pass in the report in `DIR`, and report to DIR-rerun")
	flags.StringVar(&o.filter.Shard, "shard", "1/1", "check only part `I/N` of the selection, so that N jobs can share a run")
	flags.StringVar(&o.reportDir, "report-dir", "", "where to write the reports (default _artifacts/TOOL-DRIVER"+dirSuffix+")")
	flags.IntVar(&o.parallel, "parallel", 0, "how many specs to run at once (default: one for virtual machines, otherwise one for each CPU core, up to 4)")
	flags.IntVar(&o.repeat, "repeat", 1, "run each spec `N` times, and report it as flaky if only some runs pass")
	flags.Int64Var(&o.seed, "seed", 0, "the random seed that decides the order of the specs (default: a new one)")
	flags.BoolVar(&o.keepFailed, "keep-failed", false, "leave the cluster of a spec that fails, and say how to reach and delete it")
	flags.StringVar(&o.previous, "previous", "", "the `path` of an earlier drydock, for versions/old-state")
	flags.StringVar(&o.rerun, "rerun", "", "the command that repeats the run from outside the test host")
	flags.StringSliceVar(&o.filter.IDs, "ids", nil, "the promises that --rerun-failed found outside the test host")
	flags.Lookup("rerun").Hidden, flags.Lookup("ids").Hidden = true, true
	return o
}

func (o *runOptions) check(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("parallel") && (o.parallel < 1 || o.parallel > maxParallel):
		return fault.New(fault.BadInput, "--parallel=%d is out of range", o.parallel).Advise("Give between 1 and %d.", maxParallel)
	case o.repeat < 1 || o.repeat > maxRepeat:
		return fault.New(fault.BadInput, "--repeat=%d is out of range", o.repeat).Advise("Give between 1 and %d.", maxRepeat)
	case !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(o.driver):
		return fault.New(fault.BadInput, "--driver=%q is not a driver's name", o.driver).Advise("Give one in lower case, such as native.")
	}
	return nil
}

// drawSeed picks a random seed unless one was given or has been picked already.
func (o *runOptions) drawSeed(cmd *cobra.Command) {
	if !cmd.Flags().Changed("seed") && o.seed == 0 {
		o.seed = 1 + rand.Int64N(1e9)
	}
}

// newRunner checks the flags, and returns the runner that they describe.
func (o *runOptions) newRunner(cmd *cobra.Command) (*runner.Runner, subject, error) {
	subject, toolErr := o.suite.findTool(o.tool)
	o.driver = cmp.Or(o.driver, subject.defaultDriver)
	o.reportDir = cmp.Or(o.reportDir, filepath.Join("_artifacts", subject.name+"-"+o.driver+o.dirSuffix))
	o.drawSeed(cmd)
	cache, cacheErr := userdirs.Cache()
	self, selfErr := os.Executable()
	machines, hostErr := o.hosts.resolve(subject, o.driver)
	if err := cmp.Or(toolErr, o.check(cmd), hostErr, cacheErr, selfErr, usePrevious(o.previous, o.tool, o.hosts.testHost != "")); err != nil {
		return nil, subject, err
	}
	return &runner.Runner{
		Subject: reports.Subject{Tool: subject.name, Driver: o.driver, StandIn: standIn(), SuiteVersion: cmdline.Version()},
		Host:    thisHost(),
		// drydock must support every core promise, except with the driver none, which has one machine and no SSH.
		RequireCore: o.tool == "drydock" && o.driver != "none",
		NewTool:     subject.newTool, ToolArgument: subject.argument, Machines: machines,
		SpecCommand: []string{self, "spec"}, Parallel: o.parallel, Cache: cache, HasReleases: othertools.HasReleases(cmd.Context(), cache),
		Seed: o.seed, Repeat: o.repeat, KeepFailed: o.keepFailed, Rerun: cmp.Or(o.rerun, o.rerunCommand(cmd.Name())),
		Workload: func(ctx context.Context) (string, error) {
			return workload.Archive(ctx, cache, progress.New(cmd.ErrOrStderr(), 0))
		},
		ReportDir: o.reportDir, Out: cmd.OutOrStdout(), Progress: cmd.ErrOrStderr(),
	}, subject, nil
}

func (o *runOptions) run(cmd *cobra.Command, promises []promise.Promise) error {
	if o.rerunFailed != "" {
		if err := o.takeFailed(cmd); err != nil {
			return err
		}
		if len(o.filter.IDs) == 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "Nothing failed in %s, so there is nothing to rerun.\n", o.rerunFailed)
			return nil
		}
	}
	selection, err := runner.Select(o.filter, promises)
	if err != nil {
		return err
	}
	r, subject, err := o.newRunner(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(cmd.Context(), func() { fmt.Fprintln(r.Progress, "interrupted; deleting the clusters") })()
	if o.hosts.testHost != "" {
		return runInTestHost(cmd, o.hosts.testHost, r, subject, promises, selection, o.filter)
	}
	report, err := r.Run(cmd.Context(), promises, selection)
	fmt.Fprintf(r.Progress, "reports are in %s; the run took %.0fs\n", r.ReportDir, report.Seconds)
	return cmp.Or(err, conclude(r.Out, report))
}

// standIn returns the description of the imitated hypervisor that this process runs under, or "" if there is none.
func standIn() string { return os.Getenv("DRYDOCK_STAND_IN") }

func thisHost() reports.Host {
	cpu, _ := os.ReadFile("/proc/cpuinfo") // Only Linux has it.
	return reports.Host{
		OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), MemoryMiB: memory.TotalMemory() >> 20,
		TestHost: testhost.Inside(), TestHostName: string(testhost.Current()), EmulatedCPU: strings.Contains(string(cpu), "QEMU TCG"),
	}
}

// conclude prints the counts, and fails unless the run passed.
func conclude(out io.Writer, report reports.Report) error {
	fmt.Fprintln(out, report.Summary())
	if problems := report.Problems(); problems != nil {
		return fmt.Errorf("the run did not pass:\n  %s", strings.Join(problems, "\n  "))
	}
	return nil
}
