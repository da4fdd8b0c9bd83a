package lifecycle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/lockfile"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
)

func (r *run) writeKubeconfig(ctx context.Context) error {
	server := "https://" + forward.Address(r.state.Ports[apiRoute])
	// This file is drydock's alone, so a lock on it is from a command that was killed.
	if err := os.RemoveAll(r.stored.Kubeconfig() + ".lock"); err != nil {
		return err
	}
	if _, err := kubeconfig.File(r.stored.Kubeconfig()).Merge(r.kubeconfigEntry(), r.admin, server, true); err != nil {
		return err
	}
	if err := r.editKubeconfig(ctx, func() error {
		path, err := kubeconfig.Default().Merge(r.kubeconfigEntry(), r.admin, server, r.goal.switchContext)
		if err != nil || slices.Contains(r.state.Kubeconfigs, path) {
			return err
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

// editKubeconfig takes turns with commands on other clusters. clientcmd's own
// lock fails instead of waiting, and does not cover the read.
func (m *Manager) editKubeconfig(ctx context.Context, edit func() error) error {
	release, err := lockfile.Acquire(ctx, filepath.Join(m.Home, "kubeconfig.lock"), func() {})
	if err != nil {
		return err
	}
	defer release()
	return edit()
}
