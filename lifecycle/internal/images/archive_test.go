package images

import (
	"archive/tar"
	"bytes"
	"slices"
	"testing"
)

func archive(name, content string) []byte {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	_ = writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return out.Bytes()
}

func TestNames(t *testing.T) {
	docker := archive("./manifest.json", `[{"RepoTags": ["b:1", "a:1"]}]`)
	for what, c := range map[string]struct {
		archive []byte
		want    []string
	}{
		"docker":    {docker, []string{"a:1", "b:1"}},
		"OCI":       {archive("index.json", `{"manifests": [{"annotations": {"io.containerd.image.name": "c:1"}}]}`), []string{"c:1"}},
		"bare tag":  {archive: archive("index.json", `{"manifests": [{"annotations": {"org.opencontainers.image.ref.name": "v1"}}]}`)},
		"untagged":  {archive: archive("manifest.json", `[{"RepoTags": null}]`)},
		"other tar": {archive: archive("notes.txt", "text")},
		"cut short": {archive: docker[:520]},
		"empty":     {},
	} {
		if got, err := read(bytes.NewReader(c.archive)); !slices.Equal(got, c.want) || (err == nil) != (c.want != nil) {
			t.Errorf("%s: got %q, %v", what, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(archive("manifest.json", `[{"RepoTags": ["a:1"]}]`))
	f.Add(archive("index.json", `{"manifests": [null]}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		if names, err := read(bytes.NewReader(content)); (err == nil) != (len(names) > 0) {
			t.Errorf("got %q, %v", names, err)
		}
	})
}

func FuzzVerify(f *testing.F) {
	f.Add(archive("manifest.json", `[{"Config": "manifest.json", "Layers": ["."]}]`))
	f.Add(archive("oci-layout", "\x1f\x8b"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if verify(bytes.NewReader(content)) == nil && !bytes.Contains(content, []byte(".json")) {
			t.Error("an archive with no index or manifest has passed")
		}
	})
}
