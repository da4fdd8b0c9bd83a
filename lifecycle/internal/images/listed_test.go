package images

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/drydock/drydock/lifecycle/internal/store"
)

func TestAListedImageIsLoadedAgainOnlyIfItChangedOrLostAName(t *testing.T) {
	stored, source := store.Cluster{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "app.tar")
	build := func() {
		layer, err := random.Layer(10, types.DockerLayer)
		must(t, err)
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH})
		must(t, err)
		image, err = mutate.AppendLayers(image, layer)
		must(t, err)
		must(t, tarball.WriteToFile(source, name.MustParseReference("app:1"), image))
	}
	var archives []store.Archive
	load := func(when string, want int) {
		t.Helper()
		outdated, err := Outdated(t.Context(), stored, archives, []string{source})
		if err != nil || len(outdated) != want {
			t.Fatalf("%s: %d to load, want %d: %v", when, len(outdated), want, err)
		}
		for _, listed := range outdated {
			if archives, err = listed.AddTo(t.Context(), stored, archives, nil); err != nil || len(archives) != 1 {
				t.Fatalf("%s: got %v, %v", when, archives, err)
			}
		}
	}
	build()
	load("at first", 1)
	load("unchanged", 0)
	build()
	load("rebuilt", 1)
	archives = store.WithoutImages(archives, archives[0].Names)
	load("removed", 1)
}
