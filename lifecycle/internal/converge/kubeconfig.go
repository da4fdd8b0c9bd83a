package lifecycle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
)

func (r *run) server() string { return "https://" + forward.Address(r.state.Ports[apiRoute]) }

func (r *run) ownKubeconfig() ([]byte, error) {
	return kubeconfig.Alone(r.kubeconfigEntry(), r.planes[0].pki.Admin, r.server())
}

func (r *run) writeKubeconfig(ctx context.Context) error {
	alone, err := r.ownKubeconfig()
	if err != nil {
		return err
	}
	if err := r.stored.SaveKubeconfig(alone); err != nil {
		return err
	}
	if err := r.editKubeconfig(ctx, func() error {
		path, err := r.contexts().Merge(ctx, r.kubeconfigEntry(), r.planes[0].pki.Admin, r.server(), r.goal.switchContext)
		if err != nil || slices.Contains(r.state.Kubeconfigs, path) {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&0o044 != 0 && runtime.GOOS != "windows" {
			r.Progress.Note("warning: other users can read %s, which now holds the cluster's key; run: %s", path, shell.Join("chmod", "600", path))
		}
		r.state.Kubeconfigs = append(r.state.Kubeconfigs, path)
		return r.save()
	}); err != nil {
		return err
	}

	config, err := r.restConfig()
	if err != nil {
		return err
	}
	var apiErr, objectsErr error
	r.api, apiErr = kubernetes.NewForConfig(config)
	r.objects, objectsErr = dynamic.NewForConfig(config)
	return errors.Join(apiErr, objectsErr)
}

func (m *Manager) contexts() kubeconfig.Files {
	if m.Contexts != "" {
		return kubeconfig.File(m.Contexts)
	}
	return kubeconfig.Default()
}

// editKubeconfig takes turns with commands on other clusters. Unlike kubectl's
// lock, this one ends with its holder.
func (m *Manager) editKubeconfig(ctx context.Context, edit func() error) error {
	// Not kubeconfig.lock, which would be kubectl's own for a kubeconfig in this directory.
	release, err := lockfile.Acquire(ctx, filepath.Join(m.Home, "edit-contexts.lock"), func() {})
	if err != nil {
		return err
	}
	defer release()
	return edit()
}
