//go:build linux

package native

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// immutableFile, in imageDir, lists the directories whose files nodes can share as hard links. It is JSON
// so that a truncated list fails to parse, instead of naming a parent directory.
const immutableFile = "immutable.json"

func writeImmutable(dir string, directories []string) error {
	content, err := json.Marshal(directories)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, immutableFile), content, 0o600)
}

// readImmutable returns no directories if the list is damaged. Nothing is shared then, which costs only disk space.
func readImmutable(dir string) (directories []string) {
	content, err := os.ReadFile(filepath.Join(dir, immutableFile))
	if err != nil || json.Unmarshal(content, &directories) != nil {
		return nil
	}
	return directories
}
