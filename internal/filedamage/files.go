// Package filedamage finds a tool's state files, and damages them as a crash would.
package filedamage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Harm is a kind of damage to a file.
type Harm string

// The kinds of damage.
const (
	Emptied  Harm = "emptied"
	CutShort Harm = "cut short"
	Missing  Harm = "missing"
)

// Harms returns every kind of damage.
func Harms() []Harm { return []Harm{Emptied, CutShort, Missing} }

// largestStateFile is much larger than any configuration file or key, and much smaller than any disk image.
const largestStateFile = 64 << 10

// StateFiles returns a tool's configuration files and keys: the small files below
// dir, except logs and the files in a node's root file system.
func StateFiles(dir string) (paths []string, err error) {
	root, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // A tool may keep all its state in its container engine.
	} else if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.ContainsFunc([]string{"etc", "lib", "usr"}, func(name string) bool {
			_, err := os.Lstat(filepath.Join(path, name))
			return err == nil
		}) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() <= largestStateFile && filepath.Ext(path) != ".log" && sameDevice(root, info) {
			paths = append(paths, path)
		}
		return nil // A file that has vanished meanwhile was temporary.
	})
	return paths, err
}

// Damage damages a file, and returns a function that restores it.
func Damage(path string, harm Harm) (restore func() error, err error) {
	content, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if err := errors.Join(readErr, statErr); err != nil {
		return nil, err
	}
	// The file is replaced and not overwritten, because it may be a hard link into a cache.
	replace := func(content []byte) error {
		return errors.Join(os.RemoveAll(path), os.WriteFile(path, content, info.Mode().Perm()))
	}
	switch harm {
	case Emptied:
		err = replace(nil)
	case CutShort:
		err = replace(content[:len(content)/2])
	default:
		err = os.Remove(path)
	}
	return func() error { return replace(content) }, err
}
