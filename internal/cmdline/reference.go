package cmdline

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// Reference returns a hidden command that prints the help of all the binary's commands as Markdown.
func Reference() *cobra.Command {
	return &cobra.Command{
		Use: "reference", Hidden: true, Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			root := cmd.Root()
			fmt.Fprintf(cmd.OutOrStdout(), "# %s\n\nThis page lists every command and flag. `make docs` generates it from `--help`.\n", root.Name())
			printFlags(cmd.OutOrStdout(), root)
			describe(cmd.OutOrStdout(), root)
		},
	}
}

func describe(w io.Writer, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		// cobra adds the help and completion commands itself.
		if cmd.Hidden || cmd.Name() == "help" || cmd.Name() == "completion" {
			continue
		}
		if cmd.HasSubCommands() {
			describe(w, cmd)
			continue
		}
		cmd.DisableFlagsInUseLine = true
		fmt.Fprintf(w, "\n## `%s`\n\n%s.\n", cmd.UseLine(), cmd.Short)
		if cmd.Long != "" {
			fmt.Fprintf(w, "\n%s\n", cmd.Long)
		}
		printFlags(w, cmd)
		if cmd.Example != "" {
			fmt.Fprintf(w, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
		}
	}
}

func printFlags(w io.Writer, cmd *cobra.Command) {
	if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
		fmt.Fprintf(w, "\n```text\n%s```\n", flags)
	}
}
