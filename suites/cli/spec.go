package cli

import (
	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/runner"
	"github.com/drydock/drydock/suites/internal/selfcheck"
	"github.com/drydock/drydock/suites/internal/soak"
)

// specCommand is the process that run starts for each spec.
func (s Suite) specCommand() *cobra.Command {
	return &cobra.Command{
		Use: "spec DIR", Hidden: true, Args: cmdline.Named,
		RunE: func(_ *cobra.Command, args []string) error {
			return runner.RunJob(args[0], s.findSpec, s.adapter)
		},
	}
}

func (s Suite) findSpec(id string) framework.Spec {
	if spec, found := selfcheck.Find(id, suites.Specs); found {
		return spec
	}
	if specs, found := soak.Find(id); found {
		return framework.Spec{ID: id, Specs: specs}
	}
	return framework.Spec{ID: id, Specs: s.specs()}
}

func (s Suite) discardCommand() *cobra.Command {
	return &cobra.Command{
		Use: "discard DIR", Short: "Delete a cluster that --keep-failed left", Args: cmdline.Named,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runner.Discard(cmd.Context(), args[0], s.adapter)
		},
	}
}
