package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/fault"
	"github.com/drydock/drydock/internal/base/progress"
	"github.com/drydock/drydock/internal/base/userdirs"
	"github.com/drydock/drydock/internal/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fixtures/peers"
	"github.com/drydock/drydock/internal/fixtures/testhost"
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/runner"
)

// place is where a run takes place.
type place struct {
	testHost, giveUp bool
	addresses        []string
	key              string
}

func placeFlags(flags *pflag.FlagSet) *place {
	var p place
	flags.BoolVar(&p.testHost, "test-host", false, "run in a throwaway host; the default for the drivers none and ssh")
	flags.BoolVar(&p.giveUp, "give-up-machine", false, "let none have this machine, or ssh the ones named, and do what the specs like to them")
	flags.StringSliceVar(&p.addresses, "ssh-ip-address", nil, "the three machines to give up, as `USER@HOST:PORT`")
	flags.StringVar(&p.key, "ssh-key", "", "their private key's `file`")
	return &p
}

// settle decides on a test host, and returns the machines that were given up.
func (p *place) settle(subject subject, driver string) (machines []tool.Machine, err error) {
	takesOver, named := slices.Contains([]string{"none", "ssh"}, driver), p.addresses != nil || p.key != ""
	switch {
	case p.giveUp && (p.testHost || !takesOver):
		return nil, fault.New(fault.BadInput, "--give-up-machine is for the drivers none and ssh, without --test-host").Advise("Leave one out.")
	case named != (p.giveUp && driver == "ssh") || (named && (len(p.addresses) < 3 || p.key == "")):
		return nil, fault.New(fault.BadInput, "--driver=ssh --give-up-machine, three machines in --ssh-ip-address and --ssh-key go together").
			Advise("Give all of them, or neither of the last three to use test hosts.")
	}
	if p.testHost = p.testHost || (takesOver && !p.giveUp); p.testHost {
		if subject.argument == "minikube" && driver != "none" {
			return nil, fault.New(fault.BadInput, "in a test host, minikube has no images for the driver %s", driver).
				Advise("Give --driver=none, or run it on a machine with internet.")
		}
		return nil, testhost.Check(driver)
	}
	key, err := filepath.Abs(p.key)
	for _, address := range p.addresses {
		machines = append(machines, tool.Machine{Address: strings.TrimSpace(address), Key: key})
	}
	return machines, err
}

// runInTestHost repeats the command there, and brings its reports out.
func runInTestHost(cmd *cobra.Command, r *runner.Runner, subject subject, promises []harness.Promise, selection runner.Selection) error {
	// The same path if it can be, so that the evidence is where the output says.
	inner := r.ReportDir
	if !filepath.IsLocal(inner) {
		inner = "reports"
	}
	command := []string{r.SpecCommand[0], cmd.Name(), "--report-dir=" + inner, "--rerun=" + r.Rerun, fmt.Sprint("--seed=", r.Seed), "--driver=" + r.Subject.Driver}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"test-host", "give-up-machine", "report-dir", "seed", "driver"}, flag.Name) {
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
		Driver: r.Subject.Driver, Drydock: drydockProgram(), Cache: r.Cache, Command: command,
		Results: inner, ResultsDir: r.ReportDir, Stdout: r.Out, Stderr: r.Progress,
	}
	job.KeepIf = func() bool {
		report, err := reports.Read(r.ReportDir)
		return r.KeepFailed && err == nil && slices.ContainsFunc(report.Results, func(result reports.Result) bool { return result.Outcome.Bad() })
	}
	err := r.Delegate(cmd.Context(), promises, selection, func(ctx context.Context) (began bool, err error) {
		var needs []tool.Feature
		for _, promise := range selection.From(promises) {
			needs = slices.Concat(needs, promise.Needs, promise.Uses)
		}
		if err := stock(ctx, &job, subject, needs); err != nil {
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

// stock adds what the specs and the tool need, since a test host has no way out.
func stock(ctx context.Context, job *testhost.Job, subject subject, needs []tool.Feature) error {
	building := progress.New(job.Stderr, 0)
	archive, err := workload.Archive(ctx, job.Cache, building)
	if err != nil {
		return err
	}
	job.Files = []string{archive}
	switch {
	case subject.argument == "minikube":
		job.Outfit, err = peers.Minikube(ctx, job.Cache, building)
	case subject.argument != "drydock":
		job.Programs = []string{subject.argument}
	default:
		var files []string
		files, err = drydockNeeds(ctx, job.Cache, building, needs)
		job.Files = append(job.Files, files...)
	}
	return err
}

// drydockNeeds returns the files of the cache that it would otherwise build or fetch for the features.
func drydockNeeds(ctx context.Context, cache string, building *progress.Reporter, needs []tool.Feature) (files []string, err error) {
	for feature, addon := range map[tool.Feature]string{tool.IngressAddon: "ingress", tool.MetricsAddon: "metrics-server"} {
		if slices.Contains(needs, feature) {
			archive, err := nodeimage.NewBuilder(cache, building).Exact().Addon(ctx, addon)
			if err != nil {
				return nil, err
			}
			files = append(files, archive)
		}
	}
	if !slices.Contains(needs, tool.Releases) || !peers.HasReleases(ctx, cache) {
		return files, nil
	}
	releases, err := peers.Releases(ctx, cache, building)
	return slices.AppendSeq(files, maps.Values(releases)), err
}

func testHostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "test-host -- PROGRAM [ARG]...", Short: "Run a program of this machine in a throwaway host that is set up for a driver", Args: cobra.MinimumNArgs(1),
		Example: "  drydock-conformance test-host --driver=docker -- bin/drydock doctor",
	}
	driver := cmd.Flags().String("driver", "native", "the driver")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cache, err := userdirs.Cache()
		if err != nil {
			return err
		}
		return testhost.Run(cmd.Context(), testhost.Job{
			Driver: *driver, Drydock: drydockProgram(), Cache: cache, Command: args,
			Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
		})
	}
	return cmd
}
