package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (c *cluster) release() nodeimage.Release {
	s := c.state.Spec
	return nodeimage.Release{Version: s.KubernetesVersion, Mirror: s.BinaryMirror, Dir: s.Local.Dir, ID: s.Local.ID}
}

// upgrades reports whether the cluster, which may be new, has had its API up with another version.
func (c *cluster) upgrades(before *cluster) bool {
	return before != nil && before.state.Kubeconfigs != nil && before.state.Spec.KubernetesVersion != c.state.Spec.KubernetesVersion
}

// snapshotsFirst reports whether prepareRelease will stop the nodes.
func (c *cluster) snapshotsFirst(before *cluster) bool {
	return c.upgrades(before) && hasSnapshots(c.backend)
}

// prepareRelease gets another Kubernetes than the nodes have before anything changes, and takes
// a snapshot before an upgrade. It returns the snapshot's name, if any.
func (c *cluster) prepareRelease(ctx context.Context, before *cluster) (snapshot string, err error) {
	had := spec.Default("", nodeimage.KubernetesVersion)
	if before != nil {
		had = before.state.Spec
	}
	if s := c.state.Spec; s.NoKubernetes || s.Release() == had.Release() {
		return "", nil
	}
	if _, err := c.Images.Kubernetes(ctx, c.release()); err != nil || !c.upgrades(before) {
		return "", err
	}
	if !hasSnapshots(c.backend) {
		c.Progress.Note("warning: the %s driver has no snapshots, so this upgrade cannot be undone", had.Driver)
		return "", nil
	}
	taken, err := c.stored.Snapshots()
	if err != nil {
		return "", err
	}
	stem := "before-" + semver.Canonical(c.state.Spec.KubernetesVersion)
	snapshot = stem
	for i := 2; slices.Contains(taken, snapshot); i++ {
		snapshot = fmt.Sprint(stem, "-", i)
	}
	return snapshot, before.saveBeforeUpgrade(ctx, snapshot)
}

// saveBeforeUpgrade leaves the cluster stopped only if the upgrade can go on to start it.
func (c *cluster) saveBeforeUpgrade(ctx context.Context, snapshot string) error {
	running, err := c.running(ctx)
	if err != nil {
		return err
	}
	if err := c.saveSnapshot(ctx, snapshot); err != nil {
		return c.startAgain(ctx, running, fmt.Errorf("the upgrade has not begun, for want of a snapshot: %w", err))
	}
	return nil
}
