package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/internal/atomicfile"
)

// backupSuffix marks the backup that is kept of each file that cannot be regenerated. It is part of the stored format.
const backupSuffix = ".spare"

// errFormat means that a later release wrote the file. That is not corruption, so the backup must not be read instead.
var errFormat = errors.New("it has another format")

// writeWithBackup writes the backup first, so that it is never older than the file.
func writeWithBackup(path string, content []byte) error {
	if err := writePrivate(path+backupSuffix, content); err != nil {
		return err
	}
	return writePrivate(path, content)
}

// writePrivate atomically writes a file that only the user can read. It skips the write if the content is unchanged,
// and so succeeds on a full disk in that case.
func writePrivate(path string, content []byte) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o600)
}

// readWithBackup parses the file or, failing that, its backup. If both fail, it returns the error for the file.
func readWithBackup[T any](path string, parse func([]byte) (T, error)) (T, error) {
	value, err := read(path, parse)
	if err != nil && !errors.Is(err, errFormat) {
		if backup, backupErr := read(path+backupSuffix, parse); backupErr == nil {
			return backup, nil
		}
	}
	return value, err
}

// repair rewrites whichever of a file and its backup is damaged, from the other.
func repair[T any](path string, parse func([]byte) (T, error)) error {
	intact, err := readWithBackup(path, func(content []byte) ([]byte, error) {
		_, err := parse(content)
		return content, err
	})
	if err != nil {
		return err
	}
	return writeWithBackup(path, intact)
}

func read[T any](path string, parse func([]byte) (T, error)) (value T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	return parse(content)
}
