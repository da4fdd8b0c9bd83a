package main

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle"
)

func (a *cli) copyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cp SOURCE TARGET", Short: "Copy a file or a directory to, from or between nodes", Args: cobra.ExactArgs(2),
		Long:    "A path on a node is NODE:/PATH, or :/PATH on the first. If neither has a colon, the target is on the first node.",
		Example: "  drydock cp ./seed m02:/srv\n  drydock cp :/etc/kubernetes/manifests .",
		RunE: func(cmd *cobra.Command, args []string) error {
			source, target := location(args[0]), location(args[1])
			target.OnNode = target.OnNode || !source.OnNode
			for _, l := range []lifecycle.Location{source, target} {
				if l.Path == "" || (l.OnNode && !path.IsAbs(l.Path)) {
					return fault.New(fault.BadInput, "%q is not a path on a node, which begins with a slash", l.Path).Advise("See 'drydock cp --help'.")
				}
			}
			if _, err := os.Stat(source.Path); err != nil && !source.OnNode {
				return fault.New(fault.BadInput, "%w", err).Advise("Write NODE:/PATH for a file on a node.")
			}
			if err := a.manager.Copy(cmd.Context(), a.cluster, source, target); err != nil {
				return err
			}
			return show(a, map[string]string{"copied": args[0]}, func(io.Writer) {})
		},
	}
}

// location takes a colon after a slash, or after a drive's letter, for part of a path.
func location(text string) lifecycle.Location {
	if node, rest, found := strings.Cut(text, ":"); found && !strings.ContainsAny(node, `/\`) && filepath.VolumeName(text) == "" {
		return lifecycle.Location{OnNode: true, Node: node, Path: rest}
	}
	return lifecycle.Location{Path: text}
}
