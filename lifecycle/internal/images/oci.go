package images

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/drydock/drydock/internal/fault"
)

// The annotations that name an image. The second may hold a tag alone.
const (
	containerdName = "io.containerd.image.name"
	ociName        = "org.opencontainers.image.ref.name"
)

// nameOf is "" for an image that has no name, or only a tag.
func nameOf(image v1.Descriptor) string {
	if own := cmp.Or(image.Annotations[containerdName], image.Annotations[ociName]); strings.ContainsAny(own, "/:") {
		return own
	}
	return ""
}

// platform is that of the nodes.
func platform() v1.Platform { return v1.Platform{OS: "linux", Architecture: runtime.GOARCH} }

// pull uses the user's Docker or Podman login, and the proxy of the environment.
func (s Source) pull(ctx context.Context, dest string) error {
	names, err := NamesOf(s.Text)
	if err != nil {
		return err
	}
	ref, err := name.ParseReference(names[0])
	if err != nil {
		return err
	}
	var image partial.Describable
	found, err := remote.Get(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err == nil && found.MediaType.IsIndex() {
		image, err = found.ImageIndex()
	} else if err == nil {
		image, err = found.Image()
	}
	if err != nil {
		advice := "Check its name, and log in with 'docker login' if it is private."
		if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
			advice = "Check its name, and that this host can reach its registry."
		}
		if s.From == "" && !strings.Contains(s.Text, "@") {
			advice = "Neither Docker nor Podman has the image, and no file has that name. " + advice
		}
		return fault.New(fault.ImageUnavailable, "cannot pull %s: %w", names[0], err).Advise("%s", advice)
	}
	return write(image, dest, names...)
}

// openLayout returns the image, or the index of its platforms if it has one.
func (s Source) openLayout() (image partial.Describable, fullName string, err error) {
	index, err := layout.ImageIndexFromPath(s.Text)
	var images []v1.Image
	var manifest *v1.IndexManifest
	if err == nil {
		manifest, err = index.IndexManifest()
	}
	if err == nil {
		images, err = imagesForNodes(index, 0)
	}
	if err == nil && len(images) != 1 {
		err = fmt.Errorf("it holds %d for %s", len(images), platform())
	}
	if err != nil {
		return nil, "", fault.New(fault.BadInput, "%s is not an OCI layout of one image: %w", s.Text, err).Advise("Give the directory that holds index.json.")
	}
	own := nameOf(manifest.Manifests[0])
	if s.Name == "" && own == "" {
		return nil, "", fault.New(fault.BadInput, "the image in %s has no name", s.Text).Advise("Give it one with --name=NAME:TAG.")
	}
	if fullName, err = FullName(cmp.Or(s.Name, own)); err != nil || len(manifest.Manifests) > 1 || !manifest.Manifests[0].MediaType.IsIndex() {
		return images[0], fullName, err
	}
	image, err = index.ImageIndex(manifest.Manifests[0].Digest)
	return image, fullName, err
}

func imagesForNodes(index v1.ImageIndex, depth int) (images []v1.Image, err error) {
	children, err := partial.Manifests(index)
	if err != nil || depth == maxDepth {
		return nil, err
	}
	for _, child := range children {
		switch child := child.(type) {
		case v1.ImageIndex:
			nested, err := imagesForNodes(child, depth+1)
			if err != nil {
				return nil, err
			}
			images = append(images, nested...)
		case v1.Image:
			// A layout often lacks the files of other platforms.
			if config, err := child.ConfigFile(); err == nil && config.OS == platform().OS && config.Architecture == platform().Architecture {
				images = append(images, child)
			}
		}
	}
	return images, nil
}

// write makes an OCI archive, which unlike Docker's keeps the image's digest.
func write(image partial.Describable, dest string, fullNames ...string) error {
	dir := dest + ".layout"
	defer func() { _ = os.RemoveAll(dir) }()
	directory, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := writeBlobs(directory, image, 0); err != nil {
		return err
	}
	for _, fullName := range fullNames {
		entry, err := partial.Descriptor(image)
		if err != nil {
			return err
		}
		if err := directory.AppendDescriptor(v1.Descriptor{
			MediaType: entry.MediaType, Digest: entry.Digest, Size: entry.Size, Annotations: map[string]string{containerdName: fullName},
		}); err != nil {
			return err
		}
	}
	return create(dest, func(file *os.File) error {
		archive := tar.NewWriter(file)
		return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
	})
}

// writeBlobs keeps an index as it is, since users pin an image by its index's digest. It leaves out the files of other platforms.
func writeBlobs(directory layout.Path, root partial.Describable, depth int) error {
	if image, ok := root.(v1.Image); ok {
		return directory.WriteImage(image)
	}
	index, ok := root.(v1.ImageIndex)
	if !ok || depth == maxDepth {
		return nil
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return err
	}
	for _, entry := range manifest.Manifests {
		var child partial.Describable
		switch {
		case entry.Platform != nil && !fitsNodes(entry.Platform.OS, entry.Platform.Architecture):
		case entry.MediaType.IsIndex():
			child, err = index.ImageIndex(entry.Digest)
		case entry.MediaType.IsImage():
			child, err = index.Image(entry.Digest)
		}
		if err != nil {
			return err
		}
		if err := writeBlobs(directory, child, depth+1); err != nil {
			return err
		}
	}
	raw, rawErr := index.RawManifest()
	digest, digestErr := index.Digest()
	if err := cmp.Or(rawErr, digestErr); err != nil {
		return err
	}
	return directory.WriteBlob(digest, io.NopCloser(bytes.NewReader(raw)))
}
