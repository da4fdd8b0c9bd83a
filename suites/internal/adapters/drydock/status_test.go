//go:build unix

package drydock

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
)

func TestStatusHasTheImageOriginIfDrydockGivesOne(t *testing.T) {
	for answer, want := range map[string]string{`{"state": "Running", "imageOrigin": "compiled"}`: "compiled", `{"state": "Running"}`: ""} {
		dir := t.TempDir()
		fake := filepath.Join(dir, "drydock")
		if err := os.WriteFile(fake, []byte("#!/bin/sh\n"+shell.Join("echo", answer)), 0o700); err != nil {
			t.Fatal(err)
		}
		status, err := Tool{Sandbox: &tool.Sandbox{Dir: dir}, Binary: fake}.Status(t.Context())
		if err != nil || status.ImageOrigin != want {
			t.Errorf("%s: got %q, %v", answer, status.ImageOrigin, err)
		}
	}
}
