package reportcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/gate"
)

// Gate returns the command that judges a release. It takes the version of the suite, and a function that lists the IDs of its promises.
func Gate(version string, promises func() []string) *cobra.Command {
	cmd := &cobra.Command{
		Use: "gate --baseline FILE DIR...", Short: "Check reports against a baseline, and fail if they do not allow a release", Args: cobra.MinimumNArgs(1),
		Example: "  drydock-conformance gate --baseline baseline.yaml --update _artifacts\n  drydock-conformance gate --baseline baseline.yaml --release v1.2.0 _artifacts",
	}
	release := gate.Release{SuiteVersion: version}
	path := cmd.Flags().String("baseline", "", "the `file` that says what each run must show")
	update := cmd.Flags().Bool("update", false, "add these runs, and the promises that passed, to the baseline")
	cmd.Flags().StringVar(&release.Tool, "tool", "drydock", "the tool that is being released")
	cmd.Flags().StringVar(&release.Version, "release", "", "the `version` that is being released (for drydock, the default is this binary's version)")
	cmd.Flags().BoolVar(&release.Partial, "partial", false, "judge only the specs that ran; use this for pull requests, not for releases")
	format := cmd.Flags().StringP("output", "o", "text", "text or json")

	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		if err := checkTextOrJSON(*format); err != nil {
			return err
		}
		if *path == "" {
			return fault.New(fault.BadInput, "gate needs --baseline FILE").Advise("To make one, give --update too.")
		}
		if release.Version == "" && !release.Partial && !*update {
			if release.Tool != "drydock" {
				return fault.New(fault.BadInput, "gate needs the version of %s that is being released", release.Tool).Advise("Give --release VERSION, or --partial.")
			}
			release.Version = version
		}
		release.Promises = promises()
		release.Now, release.Partial = time.Now(), release.Partial || *update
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

		verdict, written := baseline.Judge(runs, release), ""
		if *update {
			written = *path
		}
		if *format == "json" {
			err = printVerdictJSON(cmd.OutOrStdout(), verdict, release)
		} else {
			printVerdict(cmd.OutOrStdout(), verdict, release, written)
		}
		if err == nil && verdict.Blocks != nil && !*update {
			err = fmt.Errorf("the gate is closed; findings that block: %d", len(verdict.Blocks))
		}
		return err
	}
	return cmd
}

// printVerdict takes the path of the baseline if that was written.
func printVerdict(out io.Writer, verdict gate.Verdict, release gate.Release, written string) {
	for _, note := range verdict.Notes {
		fmt.Fprintln(out, "note   ", note)
	}
	for _, block := range verdict.Blocks {
		fmt.Fprintln(out, "BLOCKS ", block)
	}
	switch {
	case written != "":
		fmt.Fprintf(out, "%s is written. It excuses no failure until you list it under knownFailures.\n", written)
	case verdict.Blocks != nil:
	case release.Partial:
		fmt.Fprintln(out, "The promises that ran meet the baseline. To judge a release, leave out --partial.")
	default:
		fmt.Fprintln(out, "The gate is open.")
	}
}

func printVerdictJSON(out io.Writer, verdict gate.Verdict, release gate.Release) error {
	// A partial verdict has a word of its own, so that a script cannot take it for an open gate.
	word := "open"
	if verdict.Blocks != nil {
		word = "closed"
	} else if release.Partial {
		word = "partial"
	}
	return indentedJSON(out).Encode(struct {
		Verdict      string         `json:"verdict"`
		Tool         string         `json:"tool"`
		Release      string         `json:"release,omitempty"`
		SuiteVersion string         `json:"suiteVersion"`
		Blocks       []gate.Finding `json:"blocks"`
		Notes        []gate.Finding `json:"notes"`
	}{word, release.Tool, release.Version, release.SuiteVersion, append([]gate.Finding{}, verdict.Blocks...), append([]gate.Finding{}, verdict.Notes...)})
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
