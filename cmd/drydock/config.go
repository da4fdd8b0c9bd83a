package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/lifecycle/config"
)

func (a *cli) configCommand() *cobra.Command {
	return cmdline.Group("config", "Print a cluster as drydock.yaml, or that file's schema",
		&cobra.Command{
			Use: "show", Short: "Print a file from which 'start -f' makes a cluster like this one", Args: cobra.NoArgs,
			Example: "  drydock config show > drydock.yaml",
			RunE: func(*cobra.Command, []string) error {
				s, err := a.manager.Spec(a.cluster)
				if err != nil {
					return err
				}
				text, err := config.Render(a.cluster, s)
				if err != nil {
					return err
				}
				return showText(a, "file", string(text))
			},
		},
		&cobra.Command{
			Use: "schema", Short: "Print the JSON Schema of drydock.yaml, for an editor", Args: cobra.NoArgs,
			Example: "  drydock config schema > drydock.schema.json",
			RunE: func(*cobra.Command, []string) error {
				_, err := io.WriteString(a.out, config.Schema)
				return err
			},
		})
}
