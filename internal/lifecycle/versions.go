package lifecycle

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"github.com/drydock/drydock/internal/drivers"
	"github.com/drydock/drydock/internal/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/lifecycle/internal/node"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

func (c *cluster) release(ctx context.Context) (nodeimage.Kubernetes, error) {
	s := c.state.Spec
	return c.Images.Kubernetes(ctx, nodeimage.Release{Version: s.KubernetesVersion, Mirror: s.BinaryMirror, Dir: s.Local.Dir, ID: s.Local.ID})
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
	if _, err := c.release(ctx); err != nil || before == nil || before.state.Kubeconfigs == nil || had.KubernetesVersion == c.state.Spec.KubernetesVersion {
		return "", err
	}
	if _, ok := c.backend.(drivers.Disks); !ok {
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
	return snapshot, before.saveSnapshot(ctx, snapshot)
}

// installPrograms lays the spec's Kubernetes over what each node has. It restarts nothing.
func (r *run) installPrograms(ctx context.Context) error {
	s := r.state.Spec
	release := sync.OnceValues(func() (nodeimage.Kubernetes, error) { return r.release(ctx) })
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		note := path.Join(n.Data, "kubernetes")
		has, err := n.ReadFile(ctx, note)
		if err != nil || string(has) == s.Release() {
			return err
		}
		if len(has) > 0 {
			r.upgraded.Store(true)
		} else if own, err := n.Run(ctx, "kubeadm", "version", "--output=short"); err != nil {
			return err
		} else if strings.TrimSpace(own) == s.Release() {
			return n.WriteFile(ctx, note, []byte(s.Release()))
		}
		files, err := release()
		if err != nil {
			return err
		}
		if err := n.WriteFile(ctx, note, []byte("unfinished")); err != nil {
			return err
		}
		if err := installRelease(ctx, n, files); err != nil {
			return err
		}
		return n.WriteFile(ctx, note, []byte(s.Release()))
	})
}

func installRelease(ctx context.Context, n *node.Node, files nodeimage.Kubernetes) error {
	if err := n.AwaitRuntime(ctx); err != nil {
		return err
	}
	for _, archive := range files.Images {
		if err := n.LoadImage(ctx, archive); err != nil {
			return err
		}
	}
	for _, program := range files.Programs {
		if err := n.InstallProgram(ctx, program); err != nil {
			return err
		}
	}
	return nil
}
