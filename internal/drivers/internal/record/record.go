// Package record keeps the small JSON files in which drivers remember their machines.
package record

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/drydock/drydock/internal/base/atomicfile"
)

// Version is the format of every record.
const Version = 1

// Header begins a record.
type Header struct {
	Version int `json:"version"`
}

func (h *Header) header() *Header { return h }

// Record is a pointer to a struct that embeds Header.
type Record interface{ header() *Header }

// Read fills in the record, and refuses a file of another version.
func Read(path string, record Record) error {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, record)
	}
	if found := record.header().Version; err == nil && found != Version {
		err = fmt.Errorf("it has format %d, and this drydock reads format %d", found, Version)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// Write replaces the file atomically, and makes its folder.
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
