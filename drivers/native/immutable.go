//go:build linux

package native

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// immutableFile is in imageDir. It is JSON so that a list that was cut short cannot name a parent of its directories.
const immutableFile = "immutable.json"

func writeImmutable(dir string, directories []string) error {
	content, err := json.Marshal(directories)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, immutableFile), content, 0o600)
}

// readImmutable gives no directories if the list is damaged. Nothing is shared then, which costs only space.
func readImmutable(dir string) (directories []string) {
	content, err := os.ReadFile(filepath.Join(dir, immutableFile))
	if err != nil || json.Unmarshal(content, &directories) != nil {
		return nil
	}
	return directories
}
