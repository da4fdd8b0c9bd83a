package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/lifecycle"
)

func (a *cli) nodeCommand() *cobra.Command {
	named := func(verb, short string, act func(ctx context.Context, cluster, node string) (lifecycle.Status, error)) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NODE", Short: short, Args: cmdline.Named,
			Example: "  drydock node " + verb + " m02", ValidArgsFunction: a.completeFirstArg(a.nodeNames),
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.showChanged(act(cmd.Context(), a.cluster, args[0]))
			},
		}
	}
	add := &cobra.Command{Use: "add", Short: "Add a node", Args: cobra.NoArgs, Example: "  drydock node add\n  drydock node add --control-plane"}
	controlPlane := add.Flags().Bool("control-plane", false, "add a control plane, not a worker")
	address := add.Flags().String(addressFlag, "", "for the ssh driver, the machine as `[USER@]HOST[:PORT]`")
	add.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.showChanged(a.manager.AddNode(cmd.Context(), a.cluster, *address, *controlPlane))
	}
	var deleteVolumes bool
	remove := named("delete", "Delete a node and its disk", func(ctx context.Context, cluster, node string) (lifecycle.Status, error) {
		return a.manager.DeleteNode(ctx, cluster, node, deleteVolumes)
	})
	remove.Flags().BoolVar(&deleteVolumes, "delete-volumes", false, "also delete the volumes on the node, and their claims; without this, a node that has any is refused")
	return cmdline.Group("node", "Add, delete, start, stop and list nodes",
		a.withWaitTimeout(add),
		a.withGracePeriod(a.withWaitTimeout(remove)),
		a.withWaitTimeout(named("start", "Start one node", a.manager.StartNode)),
		a.withGracePeriod(named("stop", "Terminate one node's pods and power it off", a.manager.StopNode)),
		&cobra.Command{
			Use: "list", Short: "List the nodes", Args: cobra.NoArgs, Example: "  drydock node list",
			RunE: func(cmd *cobra.Command, _ []string) error {
				status, err := a.manager.Status(cmd.Context(), a.cluster)
				if err != nil {
					return err
				}
				return show(a, map[string][]lifecycle.NodeStatus{"nodes": status.Nodes}, func(w io.Writer) { printNodes(w, status) })
			},
		})
}
