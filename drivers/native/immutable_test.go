//go:build linux

package native

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/imageform"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADamagedListOfImmutableDirectoriesCostsOnlySpace(t *testing.T) {
	damages := map[string]func(path string) error{
		"missing": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"cut short": func(path string) error {
			return os.Truncate(path, int64(len(`["var/lib`)))
		},
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			const data = "var/lib/data"
			ctx, saved := t.Context(), t.TempDir()
			image := imageform.Image{Path: t.TempDir(), Immutable: []string{"var/lib/blobs"}}
			first := drivers.Machine{Dir: t.TempDir(), Name: "first"}
			second := drivers.Machine{Dir: first.Dir, Name: "second"}
			must(t, os.MkdirAll(filepath.Join(image.Path, "var/lib/blobs"), 0o755))
			must(t, os.WriteFile(filepath.Join(image.Path, data), []byte("old"), 0o600))
			must(t, ensureDisk(ctx, first, image))
			must(t, damage(filepath.Join(first.Dir, imageDir, immutableFile)))

			must(t, ensureDisk(ctx, second, imageform.Image{}))
			must(t, copyDisk(ctx, first, first.NodeDir(), saved))
			must(t, os.WriteFile(filepath.Join(first.NodeDir(), data), []byte("new"), 0o600))
			must(t, restoreDisk(ctx, first, saved))
			for _, m := range []drivers.Machine{first, second} {
				if content, err := os.ReadFile(filepath.Join(m.NodeDir(), data)); string(content) != "old" {
					t.Errorf("%s has %q, with error %v; want the old content", m.Name, content, err)
				}
			}
		})
	}
}
