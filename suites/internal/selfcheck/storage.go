package selfcheck

import (
	"context"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/extras"
)

func storageBugs() []sabotage {
	return []sabotage{{
		name: "volatile-volumes", does: "keeps volumes where a restart loses them",
		caughtBy: "storage/volumes", says: `the volume's file after a restart`,
		inject: func(s *saboteur) {
			s.beforeStop(func(ctx context.Context) {
				s.runOnAll(ctx, "find /var /opt /tmp -type f -name 'kept-*' -delete || true")
			})
		},
	}, {
		name: "late-mount", does: "mounts a directory only into a new cluster",
		caughtBy: "storage/mounts", says: `the host's file in the pod`,
		inject: func(s *saboteur) { s.editOptions(existing, func(o *tool.StartOptions) { o.Mount = "" }) },
	}, {
		name: "deleted-volumes", does: "deletes a node with its volumes, unasked",
		caughtBy: "storage/node-delete", says: `deleting a node that holds a volume succeeded`, needs: []tool.Feature{extras.OwnCommands},
		inject: func(s *saboteur) {
			s.deleteNode = func(ctx context.Context, node string) error {
				_, err := s.Command(ctx, "node", "delete", node, "--delete-volumes")
				return err
			}
		},
	}, {
		name: "ready-while-stopped", does: "leaves a stopped node open to the scheduler",
		caughtBy: "storage/stopped-node", says: `placed on the stopped node`, needs: []tool.Feature{tool.Kubeadm},
		inject: func(s *saboteur) {
			s.stopNode = func(ctx context.Context, node string) error {
				s.run(ctx, node, "systemctl stop kubelet")
				return nil
			}
		},
	}, {
		name: "idle-restore", does: "only restarts the cluster when it is asked to restore it",
		caughtBy: "snapshot/restore", says: `^the nodes \(`,
		inject: func(s *saboteur) {
			s.snapshot = func(ctx context.Context, verb tool.SnapshotVerb, name string) error {
				if verb == tool.Restore {
					return s.Tool.Start(ctx, tool.StartOptions{})
				}
				return s.Tool.Snapshot(ctx, verb, name)
			}
		},
	}, {
		name: "half-restored", does: "leaves a volume half written when a restore is killed",
		caughtBy: "snapshot/interrupted", says: `beside the API`,
		inject: func(s *saboteur) {
			s.afterStart(existing, func(ctx context.Context) {
				s.runOnAll(ctx, "find /var /opt /tmp -type f -name word -exec truncate -s 2 {} + || true")
			})
		},
	}}
}
