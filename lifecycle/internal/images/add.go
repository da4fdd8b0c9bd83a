package images

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// Max limits the names of a cluster's loaded images.
const Max = 1000

// CheckCount refuses more than Max images.
func CheckCount(count int) error {
	if count > Max {
		return fault.New(fault.BadInput, "a cluster keeps at most %d loaded images", Max).Advise("Remove some with 'drydock image remove'.")
	}
	return nil
}

// AddTo saves the source in the cluster's directory. It returns the archives with the new one last, and the images'
// names as the source spells them. note is as for Save.
func (s Source) AddTo(ctx context.Context, stored store.Cluster, archives []store.Archive, note func(origin string)) (all []store.Archive, names []string, err error) {
	archive := store.Archive{File: strings.ToLower(rand.Text()) + ".tar"}
	file := stored.ArchivePath(archive.File)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, nil, err
	}
	if names, err = s.Save(ctx, file, note); err != nil {
		return nil, nil, err
	}
	if archive.Names, err = FullNames(names); err != nil {
		return nil, nil, err
	}
	all = append(store.WithoutImages(archives, archive.Names), archive)
	return all, names, CheckCount(len(NamesIn(all)))
}
