package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/base/fault"
)

func (a *app) stopCommand() *cobra.Command {
	return a.sweepCommand("stop", "Power a cluster off and keep its data", "stopped",
		func(ctx context.Context, name string) (bool, error) { return true, a.manager.Stop(ctx, name) })
}

func (a *app) deleteCommand() *cobra.Command {
	return a.sweepCommand("delete", "Remove a cluster with all its data", "deleted", a.manager.Delete)
}

// sweepCommand acts on one cluster or, with --all, on each.
func (a *app) sweepCommand(verb, short, done string, act func(context.Context, string) (existed bool, err error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb, Short: short, Args: cobra.NoArgs, Example: "  drydock " + verb + " -p dev\n  drydock " + verb + " --all"}
	all := cmd.Flags().Bool("all", false, verb+" every cluster")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		names := []string{a.cluster}
		if *all {
			if cmd.Flags().Changed("profile") {
				return fault.New(fault.BadInput, "--all and --profile contradict each other").Advise("Leave one of them out.")
			}
			if names, err = a.manager.Names(); err != nil {
				return err
			}
		}
		finished := []string{}
		for _, name := range names {
			existed, actErr := act(cmd.Context(), name)
			err = errors.Join(err, actErr)
			if existed {
				finished = append(finished, name)
			}
		}
		if err != nil {
			return err
		}
		return show(a, map[string][]string{done: finished}, func(w io.Writer) {
			for _, name := range finished {
				fmt.Fprintf(w, "%s is %s\n", name, done)
			}
			if len(finished) == 0 {
				fmt.Fprintf(w, "no cluster to %s\n", verb)
			}
		})
	}
	return cmd
}
