//go:build linux

package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers"
)

// local is a fake node that runs commands in the local shell.
type local struct{ drivers.Conn }

func (local) Attach(ctx context.Context, s drivers.Session) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", s.Line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Stdin, s.Stdout, s.Stderr
	return cmd.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onNode(path string) End {
	return Node{Shell: drivers.Shell{Conn: local{}, Name: "dev"}, Path: path}
}

func TestADirectoryComesBackAsItWent(t *testing.T) {
	dir := t.TempDir()
	const odd = `-a "b" $c\d`
	source, script := filepath.Join(dir, odd), filepath.Join("sub", "run.sh")
	must(t, os.MkdirAll(filepath.Join(source, "sub"), 0o755))
	must(t, os.WriteFile(filepath.Join(source, script), []byte("text"), 0o700))
	must(t, os.Symlink(script, filepath.Join(source, "link")))
	// The copies go into a directory, to a new name, and into a directory that does not exist yet.
	must(t, Copy(t.Context(), Host(source), onNode(dir+"/node/")))
	must(t, Copy(t.Context(), onNode(dir+"/node/"+odd), onNode(dir+"/other/renamed")))
	must(t, Copy(t.Context(), onNode(dir+"/other/renamed"), Host(dir+"/back/")))
	must(t, Copy(t.Context(), onNode(dir+"/other/renamed/link"), Host(dir+"/back")))
	for path, kind := range map[string]fs.FileMode{"renamed/" + script: 0o700, "renamed/link": fs.ModeSymlink | 0o777, "link": 0o700} {
		content, err := os.ReadFile(filepath.Join(dir, "back", path))
		if info, _ := os.Lstat(filepath.Join(dir, "back", path)); err != nil || string(content) != "text" || info.Mode() != kind {
			t.Errorf("%s has %q: %v", path, content, err)
		}
	}
}

func TestAMissingSourceIsNamedAndMakesNothing(t *testing.T) {
	dir := t.TempDir()
	err := Copy(t.Context(), onNode(dir+"/missing"), Host(dir+"/new/file"))
	if made, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "No such file") || len(made) > 0 {
		t.Errorf("made %v: %v", made, err)
	}
}

func TestNoEntryLeavesTheTarget(t *testing.T) {
	var archive bytes.Buffer
	if err := tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "top/../sibling"}); err != nil {
		t.Fatal(err)
	}
	if err := rename(&archive, io.Discard, "copy"); err == nil || !strings.Contains(err.Error(), "leads out") {
		t.Errorf("got %v", err)
	}
}

func TestAFileCopiedOntoItselfStaysWhole(t *testing.T) {
	file, content := filepath.Join(t.TempDir(), "mounted"), bytes.Repeat([]byte("text"), 1<<20)
	must(t, os.WriteFile(file, content, 0o600))
	err := Copy(t.Context(), onNode(file), Host(file))
	if got, _ := os.ReadFile(file); err != nil || !bytes.Equal(got, content) {
		t.Errorf("it has %d bytes: %v", len(got), err)
	}
}

func TestADotCopiesTheContents(t *testing.T) {
	host := func(path string) End { return Host(path) }
	for way, ends := range map[string][2]func(string) End{"to a node": {host, onNode}, "from a node": {onNode, host}, "between nodes": {onNode, onNode}} {
		for _, suffix := range []string{"/.", "/./", "/sub/.."} {
			dir := t.TempDir()
			must(t, os.MkdirAll(dir+"/source/sub", 0o755))
			must(t, os.WriteFile(dir+"/source/file", nil, 0o600))
			must(t, os.Mkdir(dir+"/old", 0o700))
			must(t, os.WriteFile(dir+"/old/kept", nil, 0o600))
			for target, want := range map[string]string{"old": "file kept sub", "new": "file sub"} {
				err := Copy(t.Context(), ends[0](dir+"/source"+suffix), ends[1](dir+"/"+target))
				names, _ := fs.Glob(os.DirFS(dir+"/"+target), "*")
				if got := strings.Join(names, " "); err != nil || got != want {
					t.Errorf("%s, source%s into %s: got %q, want %q (%v)", way, suffix, target, got, want, err)
				}
			}
			if info, err := os.Stat(dir + "/old"); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("%s: the target's mode has changed: %v, %v", way, info, err)
			}
		}
	}
}
