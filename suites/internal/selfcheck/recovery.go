package selfcheck

import (
	"context"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

func recoveryBugs() []sabotage {
	return []sabotage{{
		name: "lost-writes", does: "loses the last writes in a power cut",
		caughtBy: "recovery/power-loss", says: `acknowledged writes are gone`,
		inject: func(s *saboteur) {
			s.afterStart(existing, func(ctx context.Context) {
				configMaps := s.api().CoreV1().ConfigMaps(metav1.NamespaceDefault)
				list, err := configMaps.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"})
				framework.Arrange(err)
				for _, object := range list.Items[:2] {
					framework.Arrange(configMaps.Delete(ctx, object.Name, metav1.DeleteOptions{}))
				}
			})
		},
	}, {
		name: "stale-lock", does: "cannot start again after it was killed",
		caughtBy: "recovery/interrupted", says: `another start holds the lock`,
		inject: func(s *saboteur) {
			locked := false
			s.start = func(ctx context.Context, options tool.StartOptions) error {
				if locked {
					return failure("start", "another start holds the lock")
				}
				err := s.Tool.Start(ctx, options)
				locked = killed(err)
				return err
			}
		},
	}, {
		name: "reset-on-webhook", does: "resets the cluster when a user's webhook is in its way",
		caughtBy: "recovery/failed-start", says: `data was lost`,
		inject: func(s *saboteur) { s.beforeStart(existing, s.Tool.Delete) },
	}, {
		name: "reset-on-damage", does: "takes a damaged state file for a cluster that does not exist",
		caughtBy: "recovery/damaged-state", says: `data was lost`,
		inject: func(s *saboteur) { s.beforeStart(existing, s.Tool.Delete) },
	}, {
		name: "unverified-expiry", does: "stops verifying certificates instead of renewing them",
		caughtBy: "recovery/certificates", says: `skips the check of the certificate`,
		inject: func(s *saboteur) { s.afterStart(stopped, s.skipVerification) },
	}, {
		name: "unnamed-disk", does: "does not say that the disk is full",
		caughtBy: "recovery/disk-full", says: `did not name the cause`,
		inject: startHidesCause,
	}, {
		name: "stale-kubeconfig", does: "keeps the old port in the kubeconfig",
		caughtBy: "recovery/address", says: `the server in the kubeconfig does not answer`,
		inject: func(s *saboteur) {
			s.insteadOfStart(stopped, func(ctx context.Context, options tool.StartOptions) error {
				old, err := os.ReadFile(s.sandbox.Kubeconfig())
				framework.Arrange(err)
				framework.Arrange(s.Tool.Start(ctx, options))
				return os.WriteFile(s.sandbox.Kubeconfig(), old, 0o600)
			})
		},
	}, {
		name: "stored-status", does: "reports the state that it stored, not the one that it sees",
		caughtBy: "recovery/status", says: `the state without the kubelet`,
		inject: func(s *saboteur) { s.editStatus(func(status *tool.Status) { status.State = tool.Running }) },
	}, {
		name: "unset-clock", does: "never sets a running machine's clock",
		caughtBy: "recovery/clock", says: `the node's clock`,
		inject: func(s *saboteur) {
			s.insteadOfStart(existing, func(context.Context, tool.StartOptions) error { return nil })
		},
	}, {
		name: "no-restart-policy", does: "makes containers that the engine does not restart",
		caughtBy: "recovery/engine", says: `the boot ID of`,
		inject: func(s *saboteur) {
			s.afterStart(absent, func(ctx context.Context) { s.f.OnHost(ctx, "docker ps --quiet | xargs docker update --restart=no") })
		},
	}, {
		name: "overwritten-edits", does: "overwrites the user's edits of its objects",
		caughtBy: "recovery/repair", says: `the user's stub zone`,
		inject: func(s *saboteur) {
			s.beforeStart(existing, func(ctx context.Context) error {
				return s.api().CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{})
			})
		},
	}, {
		name: "empty-successor", does: "makes an empty cluster when the data is gone",
		caughtBy: "recovery/lost-data", says: `starting a cluster that has lost its data succeeded`,
		inject: func(s *saboteur) { s.beforeStart(stopped, s.Tool.Delete) },
	}}
}
