package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/gate"
)

func gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "gate --baseline FILE DIR...", Short: "Decide from the runs in and below the directories whether a release may go out", Args: cobra.MinimumNArgs(1),
		Example: "  drydock-conformance gate --baseline baseline.yaml --update _artifacts\n  drydock-conformance gate --baseline baseline.yaml --release v1.2.0 _artifacts",
	}
	var release gate.Release
	path := cmd.Flags().String("baseline", "", "the `file` that says what each run must show")
	update := cmd.Flags().Bool("update", false, "add these runs, and the promises that passed, to the baseline")
	cmd.Flags().StringVar(&release.Tool, "tool", "drydock", "the tool that is being released")
	cmd.Flags().StringVar(&release.Version, "release", "", "its `version` (default for drydock: this binary's)")
	cmd.Flags().BoolVar(&release.Partial, "partial", false, "judge only the specs that ran, which is no verdict on a release")

	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		if *path == "" {
			return fault.New(fault.BadInput, "gate needs --baseline FILE").Advise("To make one, give --update too.")
		}
		if release.Version == "" && !release.Partial && !*update {
			if release.Tool != "drydock" {
				return fault.New(fault.BadInput, "gate needs the version of %s that is being released", release.Tool).Advise("Give --release VERSION, or --partial.")
			}
			release.Version = cmdline.Version()
		}
		release.Today, release.Partial = time.Now(), release.Partial || *update
		baseline, err := gate.Load(*path)
		if err != nil && (!*update || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		runs, err := reports.Collect(dirs...)
		if err == nil && *update {
			baseline, err = updateBaseline(*path, baseline, runs)
		}
		if err != nil {
			return err
		}

		out, verdict := cmd.OutOrStdout(), baseline.Judge(runs, release)
		for _, note := range verdict.Notes {
			fmt.Fprintln(out, "note   ", note)
		}
		for _, block := range verdict.Blocks {
			fmt.Fprintln(out, "BLOCKS ", block)
		}
		switch {
		case *update:
			fmt.Fprintf(out, "%s is written. It excuses no failure until you list it under knownFailures.\n", *path)
		case verdict.Blocks != nil:
			return fmt.Errorf("the gate is closed; findings that block: %d", len(verdict.Blocks))
		case release.Partial:
			fmt.Fprintln(out, "Nothing that ran falls short of the baseline. This is no verdict on a release.")
		default:
			fmt.Fprintln(out, "The gate is open.")
		}
		return nil
	}
	return cmd
}

func updateBaseline(path string, baseline gate.Baseline, runs []reports.Run) (gate.Baseline, error) {
	content, err := baseline.Update(runs)
	if err == nil {
		err = writeFile(path, content)
	}
	if err != nil {
		return baseline, fmt.Errorf("update %s: %w", path, err)
	}
	return gate.Load(path)
}
