package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle"
)

func (a *cli) stopCommand() *cobra.Command {
	return a.withGracePeriod(a.oneOrAllCommand("stop", "Terminate a cluster's pods, power it off and keep its data", "stopped",
		func(ctx context.Context, c lifecycle.Located) (bool, error) { return true, c.Stop(ctx, c.Name) }))
}

func (a *cli) deleteCommand() *cobra.Command {
	return a.oneOrAllCommand("delete", "Delete a cluster and all its data", "deleted",
		func(ctx context.Context, c lifecycle.Located) (bool, error) { return c.Delete(ctx, c.Name) })
}

// oneOrAllCommand returns a command that acts on one cluster or, with --all, on every cluster.
func (a *cli) oneOrAllCommand(verb, short, done string, act func(context.Context, lifecycle.Located) (existed bool, err error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb, Short: short, Args: cobra.NoArgs, Example: "  drydock " + verb + " -p dev\n  drydock " + verb + " -f drydock.yaml\n  drydock " + verb + " --all"}
	all := cmd.Flags().Bool("all", false, verb+" every cluster")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		targets := []lifecycle.Located{{Manager: &a.manager, Name: a.cluster}}
		if *all {
			if cmd.Flags().Changed("profile") || a.file != nil {
				return fault.New(fault.BadInput, "--all contradicts --profile and --file, which name one cluster").Advise("Leave one of them out.")
			}
			if targets, err = a.manager.All(); err != nil {
				return err
			}
		}
		finished := []string{}
		for _, target := range targets {
			existed, actErr := act(cmd.Context(), target)
			err = errors.Join(err, actErr)
			if existed {
				finished = append(finished, target.Name)
			}
		}
		existing, listErr := a.clusterNames()
		if err := cmp.Or(err, listErr); err != nil {
			return err
		}
		return show(a, map[string][]string{done: finished, "existing": existing}, func(w io.Writer) {
			for _, name := range finished {
				fmt.Fprintf(w, "%s is %s\n", name, done)
			}
			if len(finished) == 0 && len(existing) == 0 {
				fmt.Fprintf(w, "no cluster to %s\n", verb)
			} else if len(finished) == 0 {
				fmt.Fprintf(w, "no cluster %q to %s; these exist: %s\nName one with -p, -f or DRYDOCK_PROFILE, or give --all.\n", a.cluster, verb, strings.Join(existing, ", "))
			}
		})
	}
	return cmd
}

func (a *cli) clusterNames() ([]string, error) {
	all, err := a.manager.All()
	names := []string{}
	for _, found := range all {
		names = append(names, found.Name)
	}
	return names, err
}

func (a *cli) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pause", Short: "Freeze the pods and Kubernetes, so that they use no CPU", Args: cobra.NoArgs, Example: "  drydock pause",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.showChanged(a.manager.Pause(cmd.Context(), a.cluster))
		},
	}
}

func (a *cli) unpauseCommand() *cobra.Command {
	return a.withWaitTimeout(&cobra.Command{
		Use: "unpause", Short: "Resume a paused cluster", Args: cobra.NoArgs, Example: "  drydock unpause",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.showChanged(a.manager.Unpause(cmd.Context(), a.cluster))
		},
	})
}
