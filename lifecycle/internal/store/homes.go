package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// linksDir is a directory in a home (a state directory, as in DRYDOCK_HOME). Each file in it holds the path of another
// home, whose clusters are listed together with this one's.
const linksDir = "linked-homes"

// LinkHome makes the clusters in other visible to commands that use home.
func LinkHome(home, other string) error {
	// Nothing removes a link when its test ends, so links to deleted directories are removed here.
	links, err := readLinks(home)
	for file, linked := range links {
		if _, statErr := os.Stat(linked); errors.Is(statErr, fs.ErrNotExist) {
			err = errors.Join(err, os.RemoveAll(file))
		}
	}
	if err != nil || home == other {
		return err
	}
	// The directory must exist first, or a concurrent test would remove the link as stale.
	if err := os.MkdirAll(other, 0o700); err != nil {
		return err
	}
	return writePrivate(filepath.Join(home, linksDir, fmt.Sprintf("%x", sha256.Sum256([]byte(other)))), []byte(other))
}

// LinkedHomes returns the homes that LinkHome has linked to this one.
func LinkedHomes(home string) ([]string, error) {
	links, err := readLinks(home)
	return slices.Compact(slices.Sorted(maps.Values(links))), err
}

func readLinks(home string) (map[string]string, error) {
	entries, err := os.ReadDir(filepath.Join(home, linksDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	links := map[string]string{}
	for _, entry := range entries {
		// A read error is ignored, because another test may be writing or removing the file.
		file := filepath.Join(home, linksDir, entry.Name())
		if content, _ := os.ReadFile(file); filepath.IsAbs(string(content)) {
			links[file] = string(content)
		}
	}
	return links, nil
}
