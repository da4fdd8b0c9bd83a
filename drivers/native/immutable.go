//go:build linux

package native

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// immutableFile is in imageDir. It is JSON so that a list that was cut short cannot name a parent of its folders.
const immutableFile = "immutable.json"

func writeImmutable(dir string, folders []string) error {
	content, err := json.Marshal(folders)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, immutableFile), content, 0o600)
}

// readImmutable gives no folders if the list is damaged. Nothing is shared then, which costs only space.
func readImmutable(dir string) (folders []string) {
	content, err := os.ReadFile(filepath.Join(dir, immutableFile))
	if err != nil || json.Unmarshal(content, &folders) != nil {
		return nil
	}
	return folders
}
