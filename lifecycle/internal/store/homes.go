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

// linksDir holds a file for each other home whose clusters this one shows. The file holds that home's path.
const linksDir = "linked-homes"

// LinkHome makes the clusters in other known to those who use home.
func LinkHome(home, other string) error {
	// Nothing else runs when a test has ended, so this is where the links of earlier ones go.
	links, err := readLinks(home)
	for file, linked := range links {
		if _, statErr := os.Stat(linked); errors.Is(statErr, fs.ErrNotExist) {
			err = errors.Join(err, os.RemoveAll(file))
		}
	}
	if err != nil || home == other {
		return err
	}
	// It must exist, or another test would take its link for a stale one.
	if err := os.MkdirAll(other, 0o700); err != nil {
		return err
	}
	return writePrivate(filepath.Join(home, linksDir, fmt.Sprintf("%x", sha256.Sum256([]byte(other)))), []byte(other))
}

// LinkedHomes returns the homes that LinkHome has made known to this one.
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
		// Another test may be writing or removing it.
		file := filepath.Join(home, linksDir, entry.Name())
		if content, _ := os.ReadFile(file); filepath.IsAbs(string(content)) {
			links[file] = string(content)
		}
	}
	return links, nil
}
