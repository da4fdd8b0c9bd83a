package images

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxMembers and maxJSONBytes bound the memory that a check takes.
	maxMembers   = 100_000
	maxJSONBytes = 256 << 20
	// maxDepth bounds nested indexes and chains of links.
	maxDepth = 4
)

// Verify reads the whole archive, and checks that its images for the nodes' platform are complete and match their digests.
func Verify(ctx context.Context, file string) error {
	archive, err := os.Open(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	defer context.AfterFunc(ctx, func() { _ = archive.Close() })()
	return cmp.Or(verify(bufio.NewReaderSize(archive, 1<<20)), ctx.Err())
}

// member is a file or a link in an archive.
type member struct {
	// digest is that of the file, and diffID that of what it decompresses to.
	digest, diffID string
	// json is the content, if it could be an index, a manifest or a configuration.
	json []byte
	link string
}

type members map[string]member

func verify(in io.Reader) error {
	found, err := hashMembers(in)
	if err != nil {
		return err
	}
	var usable bool
	// containerd, too, prefers the OCI form of an archive that has both.
	if _, isOCI := found["oci-layout"]; isOCI {
		usable, err = found.checkIndex("index.json", 0)
	} else {
		usable, err = found.checkDockerManifest()
	}
	if err == nil && !usable {
		return fmt.Errorf("it holds no image for %s", platform())
	}
	return err
}

func hashMembers(in io.Reader) (members, error) {
	found, jsonBytes := members{}, 0
	for archive := tar.NewReader(in); len(found) <= maxMembers && jsonBytes <= maxJSONBytes; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		switch name := path.Clean(header.Name); header.Typeflag {
		case tar.TypeSymlink:
			// "docker save" links to a layer that it has written already.
			found[name] = member{link: path.Join(path.Dir(name), header.Linkname)}
		case tar.TypeReg:
			if found[name], err = hashMember(archive, header.Size); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			if want, isBlob := strings.CutPrefix(name, "blobs/sha256/"); isBlob && found[name].digest != want {
				return nil, fmt.Errorf("%s does not match its digest", name)
			}
			jsonBytes += len(found[name].json)
		}
	}
	return nil, fmt.Errorf("it has more than %d files, or more than %d MiB of manifests", maxMembers, maxJSONBytes>>20)
}

func hashMember(in io.Reader, size int64) (m member, err error) {
	hash := sha256.New()
	content := bufio.NewReaderSize(io.TeeReader(in, hash), 64<<10)
	switch magic, _ := content.Peek(4); {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		var plain *gzip.Reader
		if plain, err = gzip.NewReader(content); err == nil {
			m.diffID, err = sum(plain)
		}
	case bytes.Equal(magic, []byte(zstdMagic)):
		var plain *zstd.Decoder
		if plain, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1)); err == nil {
			defer plain.Close()
			m.diffID, err = sum(plain)
		}
	case size <= maxIndexBytes && strings.IndexAny(string(magic), "{[ \t\r\n") == 0:
		m.json, err = io.ReadAll(content)
	}
	if err != nil {
		return m, err
	}
	_, err = io.Copy(io.Discard, content)
	m.digest = hex.EncodeToString(hash.Sum(nil))
	m.diffID = cmp.Or(m.diffID, m.digest)
	return m, err
}

func sum(in io.Reader) (string, error) {
	digest, _, err := v1.SHA256(in)
	return digest.Hex, err
}

func (all members) get(name string) (member, error) {
	target := path.Clean(name)
	for range maxDepth {
		m, ok := all[target]
		if ok && m.link == "" {
			return m, nil
		}
		target = m.link
	}
	return member{}, fmt.Errorf("%s is missing", name)
}

func decode[T v1.IndexManifest | v1.Manifest | v1.ConfigFile | tarball.Manifest](all members, name string) (value T, err error) {
	m, err := all.get(name)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(m.json, &value); err != nil {
		return value, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

func blobPath(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }

// checkIndex reports whether the index leads to an image for the nodes. Every named entry must.
func (all members) checkIndex(name string, depth int) (usable bool, err error) {
	index, err := decode[v1.IndexManifest](all, name)
	if err != nil || depth == maxDepth {
		return false, err
	}
	for _, child := range index.Manifests {
		var fits bool
		switch {
		// An archive often lists other platforms and lacks their files.
		case child.Platform != nil && !fitsNodes(child.Platform.OS, child.Platform.Architecture):
		case child.MediaType.IsIndex():
			fits, err = all.checkIndex(blobPath(child), depth+1)
		case child.MediaType.IsImage():
			fits, err = all.checkManifest(blobPath(child))
		}
		if err != nil {
			return false, err
		}
		if !fits && child.Platform == nil && nameOf(child) != "" {
			return false, fmt.Errorf("%s is not for %s", nameOf(child), platform())
		}
		usable = usable || fits
	}
	return usable, nil
}

func (all members) checkManifest(name string) (usable bool, err error) {
	manifest, err := decode[v1.Manifest](all, name)
	if err != nil || !manifest.Config.MediaType.IsConfig() {
		return false, err
	}
	var layers []string
	for _, layer := range manifest.Layers {
		layers = append(layers, blobPath(layer))
	}
	return all.checkImage(blobPath(manifest.Config), layers)
}

func (all members) checkDockerManifest() (usable bool, err error) {
	images, err := decode[tarball.Manifest](all, "manifest.json")
	if err != nil {
		return false, err
	}
	for _, image := range images {
		// The configuration's digest is in its file name, and nowhere else.
		want := regexp.MustCompile(`[0-9a-f]{64}`).FindString(path.Base(image.Config))
		if config, err := all.get(image.Config); err == nil && want != "" && config.digest != want {
			return false, fmt.Errorf("%s does not match its digest", image.Config)
		}
		if fits, err := all.checkImage(image.Config, image.Layers); err != nil || !fits {
			return false, err
		}
		// containerd takes the platform of an image in this format from its configuration, and skips one that has none.
		if config, err := decode[v1.ConfigFile](all, image.Config); err != nil || config.Architecture == "" {
			return false, cmp.Or(err, errors.New("an image in it does not name its architecture"))
		}
	}
	return len(images) > 0, nil
}

func (all members) checkImage(configName string, layers []string) (usable bool, err error) {
	config, err := decode[v1.ConfigFile](all, configName)
	if err != nil || !fitsNodes(config.OS, config.Architecture) {
		return false, err
	}
	if want := len(config.RootFS.DiffIDs); len(layers) != want {
		return false, fmt.Errorf("%s lists %d layers, and its manifest %d", configName, want, len(layers))
	}
	for i, name := range layers {
		layer, err := all.get(name)
		if err != nil {
			return false, err
		}
		if layer.diffID != config.RootFS.DiffIDs[i].Hex {
			return false, fmt.Errorf("the layer %s does not match its digest", name)
		}
	}
	return true, nil
}

// fitsNodes passes an image that does not say what it is for.
func fitsNodes(system, architecture string) bool {
	nodes := platform()
	return cmp.Or(system, nodes.OS) == nodes.OS && cmp.Or(architecture, nodes.Architecture) == nodes.Architecture
}
