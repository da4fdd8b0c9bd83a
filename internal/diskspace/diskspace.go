// Package diskspace reports the free space of a file system.
package diskspace

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// FreeMiB returns what an ordinary user could still write at path, which need not exist yet.
func FreeMiB(path string) (int, error) {
	for {
		bytes, err := free(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return int(bytes >> 20), err
		}
		path = filepath.Dir(path)
	}
}
