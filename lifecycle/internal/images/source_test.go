package images

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/compression"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/drydock/drydock/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tarOf(t *testing.T, files map[string][]byte, links map[string]string) []byte {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, err := writer.Write(files[name])
		must(t, err)
	}
	for name, target := range links {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}))
	}
	must(t, writer.Close())
	return out.Bytes()
}

func filesOf(t *testing.T, path string) map[string][]byte {
	content, err := os.ReadFile(path)
	must(t, err)
	files := map[string][]byte{}
	for archive := tar.NewReader(bytes.NewReader(content)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name], err = io.ReadAll(archive)
			must(t, err)
		}
	}
}

// forms returns the files of one image in each form of archive.
func forms(t *testing.T, architecture string) map[string]map[string][]byte {
	noise := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	plain := tarOf(t, map[string][]byte{"noise": noise}, nil)
	image := func(how compression.Compression) v1.Image {
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(plain)), nil }, tarball.WithCompression(how))
		must(t, err)
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture})
		must(t, err)
		image, err = mutate.AppendLayers(image, layer)
		must(t, err)
		return image
	}
	dir := t.TempDir()
	must(t, tarball.WriteToFile(dir+"/gzip", name.MustParseReference("app:1"), image(compression.GZip)))
	must(t, write(image(compression.GZip), dir+"/oci", "docker.io/library/app:1"))
	must(t, write(image(compression.ZStd), dir+"/zstd", "docker.io/library/app:1"))
	config, err := image(compression.GZip).RawConfigFile()
	must(t, err)
	configName := fmt.Sprintf("%x.json", sha256.Sum256(config))
	return map[string]map[string][]byte{
		"Docker, gzip": filesOf(t, dir+"/gzip"), "OCI": filesOf(t, dir+"/oci"), "OCI, zstd": filesOf(t, dir+"/zstd"),
		"Docker": {
			configName: config, "0/layer.tar": plain,
			"manifest.json": fmt.Appendf(nil, `[{"Config": %q, "RepoTags": ["app:1"], "Layers": ["1/layer.tar"]}]`, configName),
		},
	}
}

func save(t *testing.T, files map[string][]byte) error {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/image.tar", tarOf(t, files, map[string]string{"1/layer.tar": "../0/layer.tar"}), 0o600))
	_, err := Source{Text: dir + "/image.tar"}.Save(t.Context(), dir+"/stored.tar", nil)
	return err
}

func TestAnyDamageToAnImageIsBadInput(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for form, files := range forms(t, runtime.GOARCH) {
		if err := save(t, files); err != nil {
			t.Errorf("%s, whole: %v", form, err)
		}
		for name, content := range files {
			if slices.Contains([]string{"manifest.json", "index.json", "oci-layout"}, name) {
				continue // No digest covers these.
			}
			zeroed, missing, short := maps.Clone(files), maps.Clone(files), maps.Clone(files)
			zeroed[name], short[name] = slices.Clone(content), content[:len(content)-1]
			clear(zeroed[name][len(content)/4+random.IntN(len(content)/4):][:min(100, len(content)/4)])
			delete(missing, name)
			for harm, damaged := range map[string]map[string][]byte{"zeroed": zeroed, "missing": missing, "cut short": short} {
				if reason, _ := fault.Explain(save(t, damaged)); reason != fault.BadInput {
					t.Errorf("%s with %s %s is not refused as bad input", form, name, harm)
				}
			}
		}
	}
}

func TestAnImageForAnotherPlatformIsBadInput(t *testing.T) {
	for form, files := range forms(t, "s390x") {
		if err := save(t, files); err == nil || !strings.Contains(err.Error(), "for linux/"+runtime.GOARCH) {
			t.Errorf("%s: %v", form, err)
		}
	}
}

func TestOnlyDockersFormatNeedsAnArchitecture(t *testing.T) {
	for form, files := range forms(t, "") {
		err := save(t, files)
		if refused := err != nil && strings.Contains(err.Error(), "does not name its architecture"); refused != strings.HasPrefix(form, "Docker") {
			t.Errorf("%s: %v", form, err)
		}
	}
}
