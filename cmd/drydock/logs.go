package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle"
)

const (
	maxLogLines    = 100_000
	bundleLogLines = 5000
)

func (a *cli) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "logs", Short: "Show the logs of a node's services and system pods", Args: cobra.NoArgs,
		Example: "  drydock logs -n m02\n  drydock logs --problems\n  drydock logs --bundle support.zip",
	}
	node := nodeFlag(cmd)
	lines := cmd.Flags().Int("length", 60, fmt.Sprintf("the number of lines from each log; %d with --bundle", bundleLogLines))
	problems := cmd.Flags().Bool("problems", false, "show only what is wrong, on every node unless one is named")
	bundle := cmd.Flags().String("bundle", "", "write a support archive of the whole cluster, with no secrets, to this new zip `file`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		read := a.manager.Logs
		switch bundled := cmd.Flags().Changed("bundle"); {
		case *lines < 1 || *lines > maxLogLines:
			return fault.New(fault.BadInput, "--length=%d is out of range", *lines).Advise("Give between 1 and %d.", maxLogLines)
		case bundled && (*problems || *node != ""):
			return fault.New(fault.BadInput, "--bundle covers everything").Advise("Leave out --problems and --node.")
		case bundled && !cmd.Flags().Changed("length"):
			return a.writeSupportArchive(cmd.Context(), *bundle, bundleLogLines)
		case bundled:
			return a.writeSupportArchive(cmd.Context(), *bundle, *lines)
		case *problems:
			read = a.manager.Problems
		}
		logs, err := read(cmd.Context(), a.cluster, *node, *lines)
		if err != nil {
			return err
		}
		return show(a, map[string][]lifecycle.Log{"logs": logs}, func(io.Writer) {
			// Past the table, which would rearrange a log's tabs.
			for _, log := range logs {
				fmt.Fprintf(a.out, "==> %s: %s <==\n%s\n\n", log.Node, log.Source, log.Text)
			}
			if len(logs) == 0 {
				fmt.Fprintln(a.out, "no problems")
			}
		})
	}
	return cmd
}

func (a *cli) writeSupportArchive(ctx context.Context, path string, lines int) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return fault.New(fault.BadInput, "--bundle: %w", err).Advise("Name a new file in a directory that you can write to.")
	}
	if err := errors.Join(a.manager.WriteSupportArchive(ctx, a.cluster, lines, file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return show(a, map[string]string{"bundle": path}, func(w io.Writer) { fmt.Fprintln(w, path) })
}
