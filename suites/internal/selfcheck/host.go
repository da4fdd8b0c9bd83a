package selfcheck

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

func hostBugs() []sabotage {
	return []sabotage{{
		name: "leftover-disk", does: "leaves a node's disk in its state directory",
		caughtBy: "host/residue", says: `left in the tool's state directory.*disk.img`,
		inject: leavesFile(func(sandbox *tool.Sandbox) string { return filepath.Join(sandbox.StateDir(), "disk.img") }),
	}, {
		name: "leftover-file", does: "leaves a file in the user's home",
		caughtBy: "host/residue", says: `left outside the tool's state directory.*toolrc`,
		inject: leavesFile(func(sandbox *tool.Sandbox) string { return filepath.Join(sandboxes.Home(sandbox), ".toolrc") }),
	}, {
		name: "leftover-process", does: "leaves a helper process running",
		caughtBy: "host/residue", says: `the tool started and left running.*sleep`,
		inject: func(s *saboteur) {
			s.afterStart(absent, func(ctx context.Context) {
				helper := exec.CommandContext(ctx, "sleep", "3600")
				helper.Env = []string{s.sandbox.Mark()}
				framework.Arrange(helper.Start())
				ginkgo.DeferCleanup(func() { _, _ = helper.Process.Kill(), helper.Wait() })
			})
		},
	}, {
		name: "leftover-volume", does: "leaves a Docker volume",
		caughtBy: "host/residue", says: `container engine's objects.*leftover`, needs: []tool.Feature{tool.DockerDaemon, tool.TestHost},
		inject: func(s *saboteur) {
			s.afterStart(absent, func(ctx context.Context) {
				s.f.OnHost(ctx, "docker volume create leftover")
				ginkgo.DeferCleanup(func(ctx context.Context) { s.f.OnHost(ctx, "docker volume rm --force leftover") })
			})
		},
	}, {
		name: "proxied-api", does: "sends a request for the cluster to the proxy",
		caughtBy: "host/proxy", says: `what was asked of the proxy.*kubernetes\.default`,
		inject: func(s *saboteur) {
			s.afterStart(absent, func(ctx context.Context) {
				_, _ = s.sandbox.Run(ctx, nil, "curl", "--max-time", "3", "https://kubernetes.default.svc/readyz")
			})
		},
	}, {
		name: "leftover-route", does: "adds a route to the host, and leaves it",
		caughtBy: "host/network", says: `the host's routes after delete.*10\.111\.0\.0`,
		inject: func(s *saboteur) {
			s.afterStart(absent, func(ctx context.Context) {
				s.f.OnHost(ctx, "ip route add 10.111.0.0/16 dev lo")
				ginkgo.DeferCleanup(func(ctx context.Context) { s.f.OnHost(ctx, "ip route delete 10.111.0.0/16 dev lo") })
			})
		},
	}, {
		name: "always-online", does: "ignores the request to be offline",
		caughtBy: "host/offline", says: `from a new offline cluster`,
		inject: func(s *saboteur) { s.editOptions(always, func(o *tool.StartOptions) { o.Outside = tool.Online }) },
	}, {
		name: "reset-namespace", does: "resets the context's namespace at every start",
		caughtBy: "host/kubeconfig", says: `the context's namespace`,
		inject: func(s *saboteur) {
			s.afterStart(stopped, func(context.Context) {
				s.editKubeconfig(func(own *api.Context, _ *api.Cluster) { own.Namespace = "" })
			})
		},
	}, {
		name: "lost-change", does: "reports success for a start that met another",
		caughtBy: "host/concurrent", says: `after a start that succeeded`,
		inject: func(s *saboteur) {
			var busy sync.Mutex
			s.start = func(ctx context.Context, options tool.StartOptions) error {
				if !busy.TryLock() {
					return nil
				}
				defer busy.Unlock()
				return s.Tool.Start(ctx, options)
			}
		},
	}, {
		name: "unquoted-path", does: "cuts a path at its first space",
		caughtBy: "host/paths", says: `image load.*Jürgen`,
		inject: func(s *saboteur) {
			s.loadImage = func(ctx context.Context, path string) error { return s.Tool.LoadImage(ctx, strings.Fields(path)[0]) }
		},
	}, {
		name: "late-refusal", does: "refuses a name only after it has made files for it",
		caughtBy: "host/names", says: `the tool's files, after a name that did not work`,
		inject: func(s *saboteur) {
			s.start = func(ctx context.Context, options tool.StartOptions) error {
				err := s.Tool.Start(ctx, options)
				if err != nil {
					framework.Arrange(os.WriteFile(filepath.Join(s.sandbox.StateDir(), "half-made.json"), []byte("{}"), 0o600))
				}
				return err
			}
		},
	}, {
		name: "open-kubeconfig", does: "lets other users read the kubeconfig",
		caughtBy: "host/private", says: `hold keys and are open to others`,
		inject: func(s *saboteur) {
			s.afterStart(always, func(context.Context) { framework.Arrange(os.Chmod(s.sandbox.Kubeconfig(), 0o644)) })
		},
	}, {
		name: "ignored-size", does: "ignores the memory that is asked for",
		caughtBy: "host/sizes", says: `the allocatable memory`,
		inject: func(s *saboteur) { s.editOptions(always, func(o *tool.StartOptions) { o.MemoryMiB = 0 }) },
	}, {
		name: "slowed-node", does: "lowers the weight of a node's services when its time limits are raised",
		caughtBy: "host/slowdown", says: `weights and static pods.*CPUWeight`,
		inject: func(s *saboteur) {
			s.afterStart(running, func(ctx context.Context) {
				s.runOnAll(ctx, "systemctl set-property --runtime system.slice CPUWeight=20")
			})
		},
	}}
}

// leavesFile writes a file of the same name for every cluster.
func leavesFile(path func(*tool.Sandbox) string) func(*saboteur) {
	return func(s *saboteur) {
		s.afterStart(absent, func(context.Context) { framework.Arrange(os.WriteFile(path(s.sandbox), make([]byte, 2<<20), 0o600)) })
	}
}
