package lifecycle

import (
	"cmp"
	"context"

	"github.com/drydock/drydock/internal/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/lifecycle/internal/node"
	"github.com/drydock/drydock/internal/lifecycle/internal/registries"
	"github.com/drydock/drydock/internal/lifecycle/spec"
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
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		return cmp.Or(n.SyncFolder(ctx, spec.FilesDir, files), n.SyncFolder(ctx, nodeimage.RegistriesDir, hosts), r.syncImages(ctx, n, r.state.Images))
	})
}
