package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the promises", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, promise := range suites.Promises() {
				fmt.Fprintf(table, "%s\t%s\t%s\n", promise.ID, promise.Level, promise.Text)
			}
			return table.Flush()
		},
	}
}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report DIR...", Short: "Merge the shards of a run and show the result", Args: cobra.MinimumNArgs(1),
		Example: "  drydock-conformance report part1 part2 --report-dir merged",
	}
	dest := cmd.Flags().String("report-dir", "", "also write the merged reports and evidence here")
	cmd.RunE = func(cmd *cobra.Command, dirs []string) (err error) {
		shards := make([]reports.Report, len(dirs))
		for i, dir := range dirs {
			if shards[i], err = reports.Read(dir); err != nil {
				return err
			}
		}
		merged, err := reports.Merge(shards)
		if err != nil {
			return err
		}
		for i, shard := range shards {
			for _, result := range shard.Results {
				fmt.Fprint(cmd.OutOrStdout(), result.Text(dirs[i]))
			}
		}
		if *dest != "" {
			if err := writeMerged(*dest, merged, dirs, shards); err != nil {
				return err
			}
		}
		return conclude(cmd.OutOrStdout(), merged)
	}
	return cmd
}

func writeMerged(dest string, merged reports.Report, dirs []string, shards []reports.Report) error {
	if target, err := os.Stat(dest); err == nil && slices.ContainsFunc(dirs, func(dir string) bool {
		source, err := os.Stat(dir)
		return err == nil && os.SameFile(source, target)
	}) {
		return fault.New(fault.BadInput, "--report-dir=%s would overwrite one of the shards", dest).Advise("Give another folder.")
	}
	errs := []error{reports.ClearEvidence(dest), merged.Write(dest)}
	for i, shard := range shards {
		for _, result := range shard.Results {
			if result.Evidence == "" {
				continue
			}
			source := filepath.Join(dirs[i], result.Evidence)
			if err := os.CopyFS(filepath.Join(dest, result.Evidence), os.DirFS(source)); err != nil {
				errs = append(errs, fmt.Errorf("copy %s: %w", source, err))
			}
		}
	}
	return errors.Join(errs...)
}

// conclude prints the counts, and fails unless the run passed.
func conclude(out io.Writer, report reports.Report) error {
	fmt.Fprintln(out, report.Summary())
	if problems := report.Problems(); problems != nil {
		return fmt.Errorf("the run did not pass:\n  %s", strings.Join(problems, "\n  "))
	}
	return nil
}
