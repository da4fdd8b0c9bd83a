package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (store.Cluster, string) {
	t.Helper()
	c, err := store.Open(filepath.Join(t.TempDir(), "home"), "dev")
	must(t, err)
	return c, filepath.Join(c.Dir, "state.json")
}

func TestFormatOneOpensWhole(t *testing.T) {
	c, path := open(t)
	stored, err := os.ReadFile("testdata/state-v1.json")
	must(t, err)
	must(t, os.MkdirAll(c.Dir, 0o700))
	must(t, os.WriteFile(path, stored, 0o600))
	state, err := c.Load()
	must(t, err)
	must(t, c.Save(state))
	saved, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(stored), string(saved)); diff != "" {
		t.Error(diff)
	}
}

func TestUnusableStateIsNamedAndNeverTakenForANewCluster(t *testing.T) {
	for content, says := range map[string]string{
		"": "unexpected end", `{"version": 1, "sp`: "unexpected end", `{"version": 1}`: "no control plane",
		`{"version": 2, "spec": []}`: "format 2", "missing": "no such file",
	} {
		c, path := open(t)
		must(t, os.MkdirAll(filepath.Join(c.DriverDir("native"), "nodes", "dev"), 0o700))
		if content != "missing" {
			must(t, os.WriteFile(path, []byte(content), 0o600))
		}
		_, err := c.Load()
		if reason, _ := fault.Explain(err); reason != fault.StateUnreadable || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %s: %v", content, reason, err)
		}
		if machines, err := c.Machines(); err != nil || len(machines["native"]) != 1 {
			t.Errorf("%q: machines %v, %v", content, machines, err)
		}
	}
}

func TestKeysAreStablePerNodeAndEverythingIsPrivate(t *testing.T) {
	c, _ := open(t)
	must(t, c.Save(store.State{}))
	identity := func(node string) string {
		must(t, c.EnsureKeys(node))
		keys, err := c.Keys(node)
		must(t, err)
		return keys.Identity().MachineID
	}
	first := identity("dev")
	if identity("dev-m02") == first || identity("dev") != first {
		t.Error("a node's identity is shared or unstable")
	}
	must(t, c.ForgetKeys("dev"))
	if identity("dev") == first {
		t.Error("a new node inherits a deleted one's identity")
	}

	must(t, filepath.Walk(filepath.Dir(filepath.Dir(c.Dir)), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestAnyOneDamagedFileLosesNothing(t *testing.T) {
	c, _ := open(t)
	want := store.State{Version: store.Version, Spec: spec.Default("native", "v1")}
	must(t, errors.Join(c.Save(want), c.EnsureKeys("dev")))
	first, err := c.Keys("dev")
	must(t, err)
	must(t, filepath.WalkDir(c.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		whole, err := os.ReadFile(path)
		must(t, err)
		for _, damage := range []func() error{
			func() error { return os.Truncate(path, 0) },
			func() error { return os.Truncate(path, int64(len(whole)/2)) },
			func() error { return os.Remove(path) },
		} {
			must(t, damage())
			state, stateErr := c.Load()
			keys, keysErr := c.Keys("dev")
			must(t, errors.Join(stateErr, keysErr))
			must(t, c.Save(state))
			must(t, c.EnsureKeys("dev"))
			repaired, _ := os.ReadFile(path)
			if !cmp.Equal(want, state) || !cmp.Equal(first.Identity(), keys.Identity()) || string(repaired) != string(whole) {
				t.Errorf("%s: the state is %+v, and the file holds %q", path, state, repaired)
			}
		}
		return nil
	}))
}

func TestTheBackupDoesNotHideALaterFormat(t *testing.T) {
	c, path := open(t)
	must(t, c.Save(store.State{Spec: spec.Default("native", "v1")}))
	must(t, os.WriteFile(path, []byte(`{"version": 2}`), 0o600))
	if _, err := c.Load(); err == nil {
		t.Error("a later release's cluster was opened")
	}
}
