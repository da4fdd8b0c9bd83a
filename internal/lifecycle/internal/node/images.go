package node

import (
	"context"
	"os"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// HasImage reports whether a pod could use the image without a pull.
func (n *Node) HasImage(ctx context.Context, ref string) (bool, error) {
	response, err := cri.NewImageServiceClient(n.runtime).ImageStatus(ctx, &cri.ImageStatusRequest{Image: &cri.ImageSpec{Image: ref}})
	return response.GetImage() != nil, n.runtimeError(err)
}

// LoadImage imports an image archive from the host.
func (n *Node) LoadImage(ctx context.Context, file string) error {
	archive, err := os.Open(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	_, err = n.Feed(ctx, archive, "ctr", "--namespace=k8s.io", "images", "import", "--local", "--sync-fs", "-")
	return err
}

// RemoveImage takes a name from an image, and the image with its last name.
func (n *Node) RemoveImage(ctx context.Context, ref string) error {
	images, spec := cri.NewImageServiceClient(n.runtime), &cri.ImageSpec{Image: ref}
	response, err := images.ImageStatus(ctx, &cri.ImageStatusRequest{Image: spec})
	if err == nil && len(response.GetImage().GetRepoTags()) > 1 {
		_, err = n.Run(ctx, "ctr", "--namespace=k8s.io", "images", "remove", ref)
	} else if err == nil {
		_, err = images.RemoveImage(ctx, &cri.RemoveImageRequest{Image: spec})
	}
	return n.runtimeError(err)
}

// AwaitRuntime returns when containerd has started.
func (n *Node) AwaitRuntime(ctx context.Context) error {
	_, err := n.Run(ctx, "systemctl", "start", n.RuntimeUnit)
	return err
}
