package main

import (
	"github.com/spf13/cobra"
)

func (a *cli) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pause", Short: "Hold the pods and Kubernetes still, so that they use no CPU", Args: cobra.NoArgs, Example: "  drydock pause",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.showChanged(a.manager.Pause(cmd.Context(), a.cluster))
		},
	}
}

func (a *cli) unpauseCommand() *cobra.Command {
	return a.waiting(&cobra.Command{
		Use: "unpause", Short: "Let a paused cluster go on", Args: cobra.NoArgs, Example: "  drydock unpause",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.showChanged(a.manager.Unpause(cmd.Context(), a.cluster))
		},
	})
}
