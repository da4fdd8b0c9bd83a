package hoststate

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyNewFilesAndRewrittenDisksAreAdded(t *testing.T) {
	dir := t.TempDir()
	write := func(modified time.Time, size int, names ...string) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, make([]byte, size), 0o600), os.Chtimes(path, modified, modified)); err != nil {
				t.Fatal(err)
			}
		}
	}
	then := time.Now().Add(-time.Hour)
	write(then, 10, "config")
	write(then, 2<<20, "download", "disk")
	before := Files(dir)
	write(time.Now(), 20, "config", "a/key", "start.log", "logs/audit.json", "cache/image", "a.lock")
	write(time.Now(), 2<<20, "disk")
	if diff := cmp.Diff([]string{filepath.Join(dir, "a", "key"), filepath.Join(dir, "disk")}, Added(before, Files(dir))); diff != "" {
		t.Error(diff)
	}
}
