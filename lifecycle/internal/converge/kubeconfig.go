package converge

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/lifecycle/internal/controlplane"
	"github.com/drydock/drydock/lifecycle/internal/daemon"
	"github.com/drydock/drydock/lifecycle/internal/daemon/forward"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
)

// clients are two views of the cluster's API.
type clients struct {
	typed   kubernetes.Interface
	dynamic dynamic.Interface
}

func serverURL(c *instance.Cluster) string {
	return "https://" + forward.Address(c.State.Ports[daemon.APIRoute])
}

// writeKubeconfig writes the cluster's own kubeconfig and its context in the user's, and returns clients that use the first.
func writeKubeconfig(ctx context.Context, c *instance.Cluster, contexts kubeconfig.Files, planes controlplane.Set, switchContext bool) (clients, error) {
	admin := planes.Nodes[0].PKI.Admin
	own, err := kubeconfig.Standalone(c.KubeconfigEntry(), admin, serverURL(c))
	if err != nil {
		return clients{}, err
	}
	if err := c.Store.SaveKubeconfig(own); err != nil {
		return clients{}, err
	}
	if err := WithContextsLocked(ctx, c.Home, func() error {
		path, err := contexts.Merge(ctx, c.KubeconfigEntry(), admin, serverURL(c), switchContext)
		if err != nil || slices.Contains(c.State.Kubeconfigs, path) {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&0o044 != 0 && runtime.GOOS != "windows" {
			c.Progress.Note("warning: other users can read %s, which now holds the cluster's key; run: %s", path, shell.Join("chmod", "600", path))
		}
		c.State.Kubeconfigs = append(c.State.Kubeconfigs, path)
		return c.Save()
	}); err != nil {
		return clients{}, err
	}
	config, err := c.RESTConfig()
	if err != nil {
		return clients{}, err
	}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return clients{}, err
	}
	untyped, err := dynamic.NewForConfig(config)
	return clients{typed: typed, dynamic: untyped}, err
}

// WithContextsLocked keeps commands on the home's other clusters from editing the user's kubeconfig meanwhile.
// Unlike kubectl's lock, this one ends with the process that holds it.
func WithContextsLocked(ctx context.Context, home string, edit func() error) error {
	// The name kubeconfig.lock would be that of kubectl's own lock for a kubeconfig in this directory.
	release, err := lockfile.Acquire(ctx, filepath.Join(home, "edit-contexts.lock"), func() {})
	if err != nil {
		return err
	}
	defer release()
	return edit()
}
