package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/promise"
	"github.com/drydock/drydock/suites/internal/runner"
)

// runInTestHost runs the same command inside a test host, and copies its reports out.
func runInTestHost(cmd *cobra.Command, host testhost.Name, r *runner.Runner, subject subject, promises []promise.Promise, selection runner.Selection, filter runner.Filter) error {
	// The same relative path is used inside if possible, so that the evidence paths in the output are valid outside too.
	inner := r.ReportDir
	if !filepath.IsLocal(inner) {
		inner = "reports"
	}
	command := []string{r.SpecCommand[0], cmd.Name(), "--report-dir=" + inner, "--rerun=" + r.Rerun, fmt.Sprint("--seed=", r.Seed), "--driver=" + r.Subject.Driver}
	// These two are lists, which Value.String would put in brackets.
	for name, values := range map[string][]string{"profile": filter.Profiles, "ids": filter.IDs} {
		if len(values) > 0 {
			command = append(command, "--"+name+"="+strings.Join(values, ","))
		}
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"test-host", "give-up-machine", "report-dir", "seed", "driver", "rerun-failed", "profile", "ids"}, flag.Name) {
			command = append(command, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	if subject.external {
		command = append(command, "--tool="+testhost.ProgramPath(subject.argument))
	}
	switch r.Subject.Driver {
	case "ssh":
		for _, address := range testhost.Machines() {
			command = append(command, fmt.Sprintf("--ssh-ip-address=%s@%s:%d", testhost.MachineUser, address, testhost.MachinePort))
		}
		command = append(command, "--ssh-key="+testhost.MachineKey, "--give-up-machine")
	case "none":
		command = append(command, "--give-up-machine")
	}
	job := testhost.Job{
		Host: host, Driver: r.Subject.Driver, Drydock: drydockBinary(), Cache: r.Cache, Command: command,
		Results: inner, ResultsDir: r.ReportDir, Stdout: r.Out, Stderr: r.Progress,
	}
	job.KeepIf = func() bool {
		report, err := reports.Read(r.ReportDir)
		return r.KeepFailed && err == nil && slices.ContainsFunc(report.Results, func(result reports.Result) bool { return result.Outcome.Bad() })
	}
	err := r.Delegate(cmd.Context(), promises, selection, func(ctx context.Context) (began bool, err error) {
		var needs []tool.Feature
		for _, p := range selection.From(promises) {
			needs = slices.Concat(needs, p.Needs, p.Uses)
		}
		if err := preload(ctx, &job, subject, needs); err != nil {
			return false, err
		}
		err = testhost.Run(ctx, job)
		return !errors.Is(err, testhost.ErrSetUp), err
	})
	if _, readErr := reports.Read(r.ReportDir); inner != r.ReportDir && readErr == nil {
		fmt.Fprintf(r.Progress, "the reports were copied to %s\n", r.ReportDir)
	}
	return err
}

func testHostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "test-host -- BINARY [ARG]...", Short: "Run a binary from this machine in a disposable test host that is set up for a driver", Args: cobra.MinimumNArgs(1),
		Example: "  drydock-conformance test-host --driver=docker -- bin/drydock doctor",
	}
	driver := cmd.Flags().String("driver", "native", "the driver that the test host is set up for")
	host := testHostValue(testhost.Default)
	cmd.Flags().Var(&host, "name", "the kind of test host: debian13, debian12, workstation or workstation-root")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cache, err := userdirs.Cache()
		if err != nil {
			return err
		}
		return testhost.Run(cmd.Context(), testhost.Job{
			Host: testhost.Name(host), Driver: *driver, Drydock: drydockBinary(), Cache: cache, Command: args,
			Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
		})
	}
	return cmd
}
