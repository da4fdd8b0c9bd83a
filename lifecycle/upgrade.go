package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/snapshot"
	"github.com/drydock/drydock/lifecycle/spec"
)

// upgrades reports whether the cluster has had its API up with another version of Kubernetes. before is nil for a new cluster.
func upgrades(c, before *instance.Cluster) bool {
	return before != nil && before.State.Kubeconfigs != nil && before.State.Spec.KubernetesVersion != c.State.Spec.KubernetesVersion
}

// prepareRelease downloads a Kubernetes release that the nodes lack, before anything changes.
// Before an upgrade it also saves a snapshot, and returns its name.
func (m *Manager) prepareRelease(ctx context.Context, c, before *instance.Cluster) (name string, err error) {
	had := spec.Default("", nodeimage.KubernetesVersion)
	if before != nil {
		had = before.State.Spec
	}
	if s := c.State.Spec; s.NoKubernetes || s.Release() == had.Release() {
		return "", nil
	}
	if _, err := m.Images.Kubernetes(ctx, c.Release()); err != nil || !upgrades(c, before) {
		return "", err
	}
	if !snapshot.Supported(c.Driver) {
		c.Progress.Note("warning: the %s driver has no snapshots, so this upgrade cannot be undone", had.Driver)
		return "", nil
	}
	taken, err := c.Store.Snapshots()
	if err != nil {
		return "", err
	}
	stem := "before-" + semver.Canonical(c.State.Spec.KubernetesVersion)
	name = stem
	for i := 2; slices.Contains(taken, name); i++ {
		name = fmt.Sprint(stem, "-", i)
	}
	return name, m.saveBeforeUpgrade(ctx, before, name)
}

// saveBeforeUpgrade leaves the cluster stopped, unless the snapshot fails.
func (m *Manager) saveBeforeUpgrade(ctx context.Context, c *instance.Cluster, name string) error {
	running, err := c.Running(ctx)
	if err != nil {
		return err
	}
	if err := snapshot.Save(ctx, c, name); err != nil {
		return m.startAgain(ctx, c, running, fmt.Errorf("the upgrade has not begun, since its snapshot failed: %w", err))
	}
	return nil
}
