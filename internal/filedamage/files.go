// Package filedamage finds a tool's state files, and damages them as a crash would.
package filedamage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Harm is what happens to a file.
type Harm string

// The harms.
const (
	Emptied  Harm = "emptied"
	CutShort Harm = "cut short"
	Missing  Harm = "missing"
)

// Harms returns them all.
func Harms() []Harm { return []Harm{Emptied, CutShort, Missing} }

// largestStateFile is far above any record or key, and far below any disk.
const largestStateFile = 64 << 10

// StateFiles returns a tool's records and keys: the small files below dir, except for
// logs and those on a node's own file system.
func StateFiles(dir string) (paths []string, err error) {
	root, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // A tool may keep all its state in its engine.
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
		return nil // One that has vanished was no record.
	})
	return paths, err
}

// Damage harms a file, and returns what puts it back.
func Damage(path string, harm Harm) (restore func() error, err error) {
	content, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if err := errors.Join(readErr, statErr); err != nil {
		return nil, err
	}
	// A new file, since the old one may be a link into a cache.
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
