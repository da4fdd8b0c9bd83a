package lifecycle

import (
	"context"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/registries"
	"github.com/drydock/drydock/lifecycle/spec"
)

// placeFiles gives each node what the user gave the cluster: files, registries and images.
func (r *run) placeFiles(ctx context.Context) error {
	hosts, err := registries.Files(r.state.Spec)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, file := range r.state.Spec.Files {
		files[file.Name] = file.Content
	}
	images := r.imageSet(r.state.Images)
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if err := n.SyncDirectory(ctx, spec.FilesDir, files); err != nil {
			return err
		}
		if err := n.SyncDirectory(ctx, nodeimage.RegistriesDir, hosts); err != nil {
			return err
		}
		if err := r.restoreSystemImages(ctx, n); err != nil {
			return err
		}
		return images.sync(ctx, n)
	})
}

// restoreSystemImages puts back what "crictl rmi" has taken, since no registry has these images.
func (r *run) restoreSystemImages(ctx context.Context, n *node.Node) error {
	// A new cluster has them all, and need not wait for containerd yet.
	if !r.hasWorked() {
		return nil
	}
	if err := n.AwaitRuntime(ctx); err != nil {
		return err
	}
	present, err := n.Images(ctx)
	if err != nil {
		return err
	}
	for _, ref := range nodeimage.SystemImages(r.release()) {
		if present[ref] {
			continue
		}
		r.Progress.Note("restoring the image %s on %s", ref, n.Name)
		archive, err := r.Images.SystemImage(ctx, r.release(), ref)
		if err != nil {
			return err
		}
		if err := n.LoadImage(ctx, archive); err != nil {
			return err
		}
	}
	return nil
}
