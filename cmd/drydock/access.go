package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
)

func nodeFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("node", "n", "", "the node (default: the first)")
}

func (a *cli) ipCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ip", Short: "Show a node's address on the cluster's private network", Args: cobra.NoArgs, Example: "  drydock ip -n m02"}
	node := nodeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		address, err := a.manager.Address(cmd.Context(), a.cluster, *node)
		if err != nil {
			return err
		}
		return show(a, map[string]string{"address": address}, func(w io.Writer) { fmt.Fprintln(w, address) })
	}
	return cmd
}

func (a *cli) kubectlCommand() *cobra.Command {
	return &cobra.Command{
		Use: "kubectl -- ARGS", Short: "Run a kubectl of the cluster's version against it",
		Example: "  drydock kubectl -- get pods -A",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("output") {
				return fault.New(fault.BadInput, "-o was given to drydock, not to kubectl").Advise("Put -- before kubectl's arguments.")
			}
			config, err := a.manager.Kubeconfig(cmd.Context(), a.cluster)
			if err != nil {
				return err
			}
			program, err := a.manager.Kubectl(cmd.Context(), a.cluster)
			if err != nil {
				return err
			}
			return a.runKubectl(cmd.Context(), program, config, args)
		},
	}
}

func (a *cli) runKubectl(ctx context.Context, program, config string, args []string) error {
	// Not through KUBECONFIG, which would split a path that has a colon.
	kubectl := exec.CommandContext(ctx, program, append([]string{"--kubeconfig=" + config}, args...)...)
	kubectl.Stdin, kubectl.Stdout, kubectl.Stderr = a.in, a.out, a.err
	// Asked rather than killed, so that it can restore the terminal.
	kubectl.Cancel = func() error { return kubectl.Process.Signal(os.Interrupt) }
	err := kubectl.Run()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit{code: max(failed.ExitCode(), 1)}
	}
	return err
}
