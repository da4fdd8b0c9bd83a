package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/lifecycle"
)

func (a *cli) snapshotCommand() *cobra.Command {
	return cmdline.Group("snapshot", "Save and restore snapshots of all nodes",
		a.withGracePeriod(a.withWaitTimeout(&cobra.Command{
			Use: "save NAME", Short: "Stop the nodes, copy their disks and start them again", Args: cmdline.Named,
			Example: "  drydock snapshot save seeded",
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.showChanged(a.manager.SaveSnapshot(cmd.Context(), a.cluster, args[0]))
			},
		})),
		a.withGracePeriod(a.withWaitTimeout(&cobra.Command{
			Use: "restore NAME", Short: "Restore a snapshot, discarding all later changes", Args: cmdline.Named,
			Example: "  drydock snapshot restore seeded", ValidArgsFunction: a.completeFirstArg(a.snapshotNames),
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.showChanged(a.manager.RestoreSnapshot(cmd.Context(), a.cluster, args[0]))
			},
		})),
		&cobra.Command{
			Use: "delete NAME", Short: "Delete a snapshot", Args: cmdline.Named,
			Example: "  drydock snapshot delete seeded", ValidArgsFunction: a.completeFirstArg(a.snapshotNames),
			RunE: func(cmd *cobra.Command, args []string) error {
				if err := a.manager.DeleteSnapshot(cmd.Context(), a.cluster, args[0]); err != nil {
					return err
				}
				return show(a, map[string][]string{"deleted": args}, func(w io.Writer) { fmt.Fprintf(w, "the snapshot %s is deleted\n", args[0]) })
			},
		},
		&cobra.Command{
			Use: "list", Short: "List the snapshots, the oldest first", Args: cobra.NoArgs, Example: "  drydock snapshot list",
			RunE: func(*cobra.Command, []string) error {
				list, err := a.manager.Snapshots(a.cluster)
				if err != nil {
					return err
				}
				return show(a, map[string][]lifecycle.Snapshot{"snapshots": list}, func(w io.Writer) {
					fmt.Fprintln(w, "SNAPSHOT\tSAVED\tKUBERNETES\tNODES\tPROBLEM")
					for _, s := range list {
						fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\n", s.Name, s.Created.Local().Format(time.DateTime), cmp.Or(s.KubernetesVersion, "-"), len(s.Nodes), cmp.Or(s.Problem, "-"))
					}
				})
			},
		})
}
