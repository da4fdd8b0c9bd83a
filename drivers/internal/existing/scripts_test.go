//go:build linux

package existing

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock/drydock/internal/shell"
)

func runScript(t *testing.T, script, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, "test"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := shell.Run(cmd)
	return string(out), err
}

func TestAFileIsReplacedOnlyByCompleteInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new dir", "a file")
	if _, err := runScript(t, writeFileScript, "whole", path, "5"); err != nil {
		t.Fatal(err)
	}
	if _, err := runScript(t, writeFileScript, "cut", path, "5"); err == nil {
		t.Error("truncated input is accepted")
	}
	if content, err := os.ReadFile(path); string(content) != "whole" {
		t.Errorf("the file holds %q (%v)", content, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v (%v), want mode 0600", info, err)
	}
}

func TestOnlyTheFirstClaimSucceeds(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "install")
	owner := filepath.Join(dir, "owner")
	if _, err := runScript(t, claimScript, "", dir, owner, "first"); err != nil {
		t.Fatal(err)
	}
	if _, err := runScript(t, claimScript, "", dir, owner, "second"); err == nil {
		t.Error("a second claim succeeds")
	}
	if entries, err := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("%v is left (%v)", entries, err)
	}
	for marker, installed := range map[string]bool{owner: true, filepath.Join(dir, "missing"): false} {
		out, err := runScript(t, statusScript, "", owner, marker)
		if f := parseFacts(out); err != nil || f.one("owner") != "first" || (f["installed"] != nil) != installed {
			t.Errorf("with the marker %s, the status is %q (%v)", marker, out, err)
		}
	}
}
