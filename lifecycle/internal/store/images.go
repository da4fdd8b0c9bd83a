package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Archive is a file of images that the user has loaded.
type Archive struct {
	// File is the archive's name in the cluster's images directory. Its content never changes.
	File string `json:"file"`
	// Names lists the archive's images that have not since been removed or replaced.
	Names []string `json:"names"`
	// Source is the entry of drydock.yaml that it came from, if any, and Fingerprint identifies the version of that.
	Source      string `json:"source,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

const imagesDir = "images"

// ArchivePath returns where an archive is kept.
func (c Cluster) ArchivePath(file string) string { return filepath.Join(c.Dir, imagesDir, file) }

// WithoutImages returns the archives without the named images, dropping any archive that has none left.
func WithoutImages(archives []Archive, names []string) (kept []Archive) {
	for _, archive := range archives {
		archive.Names = slices.DeleteFunc(slices.Clone(archive.Names), func(name string) bool { return slices.Contains(names, name) })
		if len(archive.Names) > 0 {
			kept = append(kept, archive)
		}
	}
	return kept
}

// KeepArchives removes every other file from the images directory, including partial files left by a killed command.
func (c Cluster) KeepArchives(archives []Archive) error {
	return removeWhere(c.ArchivePath(""), func(file string) bool {
		return !slices.ContainsFunc(archives, func(a Archive) bool { return a.File == file })
	}, os.RemoveAll)
}

func removeWhere(dir string, unwanted func(name string) bool, remove func(path string) error) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if unwanted(entry.Name()) {
			err = errors.Join(err, remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
