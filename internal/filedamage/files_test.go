package filedamage

import (
	"path/filepath"
	"testing"
)

func TestADirectoryThatWasNeverMadeHoldsNoState(t *testing.T) {
	if paths, err := StateFiles(filepath.Join(t.TempDir(), "absent")); paths != nil || err != nil {
		t.Errorf("got %v, %v", paths, err)
	}
}
