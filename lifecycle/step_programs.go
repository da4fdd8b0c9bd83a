package lifecycle

import (
	"context"
	"path"
	"strings"
	"sync"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// installPrograms lays the spec's Kubernetes over what each node has. It restarts nothing.
func (r *run) installPrograms(ctx context.Context) error {
	s := r.state.Spec
	release := sync.OnceValues(func() (nodeimage.Kubernetes, error) { return r.Images.Kubernetes(ctx, r.release()) })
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
