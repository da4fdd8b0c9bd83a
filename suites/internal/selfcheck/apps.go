package selfcheck

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

func appBugs() []sabotage {
	return []sabotage{{
		name: "forgotten-port", does: "forgets a forwarded port at a restart",
		caughtBy: "network/ports", says: `at \S+ on the host.*refused`,
		inject: func(s *saboteur) {
			var port string
			s.start = func(ctx context.Context, options tool.StartOptions) error {
				if stopped(s.truth(ctx).State) {
					options.UnsetPort = port
				}
				port, _, _ = strings.Cut(options.Port, ":")
				return s.Tool.Start(ctx, options)
			}
		},
	}, {
		name: "lost-balancers", does: "stops serving load balancers at a restart",
		caughtBy: "network/load-balancer", says: `at \S+ on the host|has no external address`,
		inject: func(s *saboteur) {
			s.afterStart(stopped, func(ctx context.Context) {
				for _, name := range []string{"shop", "blog"} {
					_, err := s.api().CoreV1().Services(s.f.Namespace(ctx)).Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"type":"NodePort"}}`), metav1.PatchOptions{})
					framework.Arrange(err)
				}
			})
		},
	}, {
		name: "loopback-name", does: "gives a pod's own loopback as the host's name",
		caughtBy: "network/host-name", says: `the host's answer`,
		inject: func(s *saboteur) { s.editStatus(func(status *tool.Status) { status.HostName = "localhost" }) },
	}, {
		name: "bare-new-node", does: "does not give a new node the loaded images",
		caughtBy: "images/load", says: `ErrImageNeverPull`,
		inject: func(s *saboteur) {
			s.addNode = func(ctx context.Context) error {
				framework.Arrange(s.Tool.AddNode(ctx))
				s.run(ctx, s.node(ctx, -1), "crictl rmi team.test/saved:1")
				return nil
			}
		},
	}, {
		name: "ignored-mirror", does: "ignores a mirror on an existing cluster",
		caughtBy: "images/mirror", says: `the pod mirrored is Pending`,
		inject: func(s *saboteur) { s.editOptions(existing, func(o *tool.StartOptions) { o.RegistryMirror = "" }) },
	}, {
		name: "unchecked-archive", does: "reports success for an archive that it could not load",
		caughtBy: "images/damaged", says: `loading a damaged archive succeeded`,
		inject: func(s *saboteur) {
			s.loadImage = func(ctx context.Context, path string) error {
				_ = s.Tool.LoadImage(ctx, path)
				return nil
			}
		},
	}, {
		name: "raw-interrupt", does: "reports an interrupted load as a timeout",
		caughtBy: "images/interrupted", says: `did not say that it was interrupted`,
		inject: func(s *saboteur) {
			s.loadImage = func(ctx context.Context, path string) error { return withoutCause(s.Tool.LoadImage(ctx, path)) }
		},
	}, {
		name: "skipped-stopped", does: "loads an image only into nodes that are running",
		caughtBy: "images/stopped", says: `ErrImageNeverPull`,
		inject: func(s *saboteur) {
			s.loadImage = func(ctx context.Context, path string) error {
				if stopped(s.truth(ctx).State) {
					return nil
				}
				return s.Tool.LoadImage(ctx, path)
			}
		},
	}, {
		name: "ignored-version", does: "ignores the version on an existing cluster",
		caughtBy: "versions/upgrade", says: `the refusal must name the present version`,
		inject: func(s *saboteur) { s.editOptions(existing, func(o *tool.StartOptions) { o.KubernetesVersion = "" }) },
	}, {
		name: "unread-state", does: "takes an earlier release's cluster for one that does not exist",
		caughtBy: "versions/old-state", says: `data was lost`,
		inject: func(s *saboteur) { s.beforeStart(existing, s.Tool.Delete) },
	}, {
		name: "late-metrics", does: "enables addons only on a new cluster",
		caughtBy: "addons/metrics", says: `the API has no metrics of`,
		inject: func(s *saboteur) { s.editOptions(existing, func(o *tool.StartOptions) { o.Metrics = false }) },
	}}
}
