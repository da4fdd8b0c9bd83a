package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/internal/atomicfile"
)

// spareSuffix marks the second copy of each file that could not be made again.
const spareSuffix = ".spare"

// errFormat is not damage: the spare would only hide what a later release wrote.
var errFormat = errors.New("it has another format")

// writeTwice writes the spare first, so that it is never the older of the two.
func writeTwice(path string, content []byte) error {
	if err := writePrivate(path+spareSuffix, content); err != nil {
		return err
	}
	return writePrivate(path, content)
}

// writePrivate leaves a file alone that is right already, which works on a full disk too.
func writePrivate(path string, content []byte) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o600)
}

// readEither parses the file or else its spare. The error is always the file's own.
func readEither[T any](path string, parse func([]byte) (T, error)) (T, error) {
	value, err := read(path, parse)
	if err != nil && !errors.Is(err, errFormat) {
		if spare, spareErr := read(path+spareSuffix, parse); spareErr == nil {
			return spare, nil
		}
	}
	return value, err
}

func read[T any](path string, parse func([]byte) (T, error)) (value T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	return parse(content)
}
