// Package atomicfile makes files appear whole or not at all.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces a file's content.
func Write(path string, content []byte, mode fs.FileMode) error { return write(path, content, mode) }

// Edit is Write for a file of the user's, which keeps its links, mode and owner. A new one is private.
func Edit(path string, content []byte) error {
	// Opening follows a link that leads nowhere yet, and respects a file that is read-only.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	before, statErr := file.Stat()
	target, linkErr := filepath.EvalSymlinks(path)
	if err := errors.Join(statErr, linkErr, file.Close()); err != nil {
		return err
	}
	return writeLike(target, content, before)
}

// MakeOnce has fill make a file or directory, unless it exists, and moves it into
// place. The name that fill is given has the same extension.
func MakeOnce(path string, fill func(dest string) error) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(partial(path)); err != nil {
		return err
	}
	if err := fill(partial(path)); err != nil {
		return err
	}
	return os.Rename(partial(path), path)
}

// Discard removes what MakeOnce made, so that it is never seen half gone.
func Discard(path string) error {
	if err := os.RemoveAll(partial(path)); err != nil {
		return err
	}
	if err := os.Rename(path, partial(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(partial(path))
}

func partial(path string) string { return path + ".partial" + filepath.Ext(path) }
