// Package record reads and writes the small, versioned JSON files in which drivers store their machines' state.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
)

// Version is the format version of every record.
const Version = 1

// Header is embedded in every record.
type Header struct {
	Version int `json:"version"`
}

func (h *Header) header() *Header { return h }

// Record is a pointer to a struct that embeds Header.
type Record interface{ header() *Header }

var errFormat = errors.New("another release of drydock wrote it")

// Read fills in the record, and refuses a file of another version.
func Read(path string, record Record) error {
	content, err := os.ReadFile(path)
	if err == nil {
		err = decode(content, record)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func decode(content []byte, record Record) error {
	// The version is decoded first, because another format may not fit the struct at all.
	var found Header
	switch err := json.Unmarshal(content, &found); {
	case err != nil:
		return err
	case found.Version == 0:
		return errors.New("it names no format")
	case found.Version != Version:
		return fmt.Errorf("%w: it has format %d, and this drydock reads format %d", errFormat, found.Version, Version)
	}
	return json.Unmarshal(content, record)
}

// CheckVersion fails only for a file of another version. A missing or damaged file may be rewritten.
func CheckVersion(path string) error {
	if err := Read(path, &Header{}); errors.Is(err, errFormat) {
		return fault.New(fault.StateUnreadable, "%w", err).Advise("Use that release, or delete the cluster.")
	}
	return nil
}

// Write replaces the file atomically, and makes its directory.
func Write(path string, record Record) error {
	record.header().Version = Version
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o600)
}
