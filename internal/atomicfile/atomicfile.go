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

// Edit is like Write, but keeps the file's symbolic links, mode and owner. It is for files that belong to
// the user. A new file gets mode 0600.
func Edit(path string, content []byte) error {
	// Opening the file creates the target of a dangling symbolic link, and fails if the file is read-only.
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

// MakeOnce creates a file or directory unless it exists. It calls fill with a temporary path that has the
// same extension, and renames the result into place.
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

// Discard removes what MakeOnce made. It renames it first, so that a partly removed directory is never seen at path.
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
