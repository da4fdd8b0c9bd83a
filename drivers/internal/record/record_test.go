package record

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnotherVersionIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	if err := CheckVersion(path); err != nil {
		t.Errorf("a missing file: %v", err)
	}
	for content, refused := range map[string]bool{``: false, `{"version":2`: false, `{}`: false, `{"version":1}`: false, `{"version":2}`: true} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := CheckVersion(path); (err != nil) != refused {
			t.Errorf("%q: %v, want refused %t", content, err, refused)
		}
	}
}
