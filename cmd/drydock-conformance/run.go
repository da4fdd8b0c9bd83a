package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/cli"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/runner"
)

const maxParallel = 32

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Check the promises and write junit.xml, report.json and evidence/", Args: cobra.NoArgs,
		Example: "  drydock-conformance run --level core\n  drydock-conformance run --focus '^ingress/' --shard 1/2 --report-dir part1",
	}
	flags := cmd.Flags()
	toolName := flags.String("tool", "drydock", "the tool to check")
	driver := flags.String("driver", "native", "the tool's driver")
	level := flags.String("level", "all", "which promises: core or all")
	focus := flags.String("focus", "", "check only the promises, of any level, whose ID matches this `regexp`")
	shard := flags.String("shard", "1/1", "check only part `I/N` of them")
	reportDir := flags.String("report-dir", "", "where to write the reports (default _artifacts/TOOL-DRIVER)")
	parallel := flags.Int("parallel", 0, "how many specs to run at once (default: one for virtual machines, otherwise one a core, up to 4)")
	where := placeFlags(flags)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("parallel") && (*parallel < 1 || *parallel > maxParallel) {
			return fault.New(fault.BadInput, "--parallel=%d is out of range", *parallel).Advise("Give between 1 and %d.", maxParallel)
		}
		if !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(*driver) {
			return fault.New(fault.BadInput, "--driver=%q is not a driver's name", *driver).Advise("Give one in lower case, such as native.")
		}
		selection, selectErr := runner.Select(*level, *focus, *shard)
		newTool, toolErr := adapter(*toolName)
		cache, cacheErr := userdirs.Cache()
		self, selfErr := os.Executable()
		machines, placeErr := where.settle(*driver)
		if err := cmp.Or(selectErr, placeErr, toolErr, cacheErr, selfErr); err != nil {
			return err
		}
		r := runner.Runner{
			Subject: reports.Subject{Tool: *toolName, Driver: *driver, StandIn: os.Getenv("DRYDOCK_STAND_IN"), SuiteVersion: cli.Version()},
			// drydock has no excuse for lacking a core feature, except on one machine with no SSH.
			RequireCore: *toolName == "drydock" && *driver != "none",
			Machines:    machines, InTestHost: testhost.Inside(),
			NewTool: newTool, SpecCommand: []string{self, "spec", *toolName}, Parallel: *parallel, Cache: cache,
			Workload: func(ctx context.Context) (string, error) {
				return workload.Archive(ctx, cache, progress.New(cmd.ErrOrStderr(), 0))
			},
			ReportDir: cmp.Or(*reportDir, filepath.Join("_artifacts", *toolName+"-"+*driver)),
			Out:       cmd.OutOrStdout(), Progress: cmd.ErrOrStderr(),
		}
		defer context.AfterFunc(cmd.Context(), func() { fmt.Fprintln(r.Progress, "interrupted; deleting the clusters") })()
		if where.testHost {
			return runInTestHost(cmd, &r, suites.Promises(), selection)
		}
		report, err := r.Run(cmd.Context(), suites.Promises(), selection)
		fmt.Fprintf(r.Progress, "reports are in %s; the run took %.0fs\n", r.ReportDir, report.Seconds)
		return cmp.Or(err, conclude(r.Out, report))
	}
	return cmd
}

// specCommand is the process that run starts for each spec.
func specCommand() *cobra.Command {
	return &cobra.Command{
		Use: "spec TOOL JOB", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			newTool, err := adapter(args[0])
			if err != nil {
				return err
			}
			return runner.RunJob(args[1], suites.Promises(), newTool)
		},
	}
}
