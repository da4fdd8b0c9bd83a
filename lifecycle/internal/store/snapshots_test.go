package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/filedamage"
	"github.com/drydock/drydock/lifecycle/internal/store"
)

// withSample returns a cluster with the snapshot from testdata, named "old". Its host key is generated, because
// private keys are not committed.
func withSample(t *testing.T) (c store.Cluster, dir string) {
	t.Helper()
	c, _ = open(t)
	dir = filepath.Join(c.Dir, "snapshots", "old")
	must(t, os.CopyFS(dir, os.DirFS("testdata/snapshot-v1")))
	must(t, store.Cluster{Dir: dir}.EnsureKeys("dev"))
	return c, dir
}

func TestSnapshotFormatOneOpensWhole(t *testing.T) {
	c, dir := withSample(t)
	s, err := c.Snapshot("old")
	must(t, err)
	must(t, c.RestoreKeysAndImages(s))
	must(t, c.Save(s.State))
	for _, file := range []string{"state.json", "host-keys/dev", "images/a.tar"} {
		want, wantErr := os.ReadFile(filepath.Join(dir, file))
		got, gotErr := os.ReadFile(filepath.Join(c.Dir, file))
		must(t, errors.Join(wantErr, gotErr))
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
	if s.Created.Year() != 2026 || s.DiskDir(s.Disks[0]) != filepath.Join(dir, "disks", "dev") {
		t.Errorf("got %+v", s)
	}
}

func TestASnapshotThatLacksAPartIsRefusedAndCanBeDeleted(t *testing.T) {
	for _, part := range []string{"snapshot.json", "state.json", "disks/dev/disk", "host-keys", "images/a.tar"} {
		c, dir := withSample(t)
		must(t, os.RemoveAll(filepath.Join(dir, part)))
		_, err := c.Snapshot("old")
		if reason, _ := fault.Explain(err); reason != fault.StateUnreadable {
			t.Errorf("without %s: %v", part, err)
		}
		must(t, c.DeleteSnapshot(t.Context(), "old"))
	}
}

func TestDamageToASnapshotDoesNotAddUp(t *testing.T) {
	for _, file := range []string{"snapshot.json", "state.json", "host-keys/dev"} {
		for _, harm := range filedamage.Harms() {
			c, dir := withSample(t)
			want, err := os.ReadFile(filepath.Join(dir, file))
			must(t, errors.Join(err, c.RepairSnapshots()))
			for _, copyOfIt := range []string{file, file + ".spare", file} {
				_, err := filedamage.Damage(filepath.Join(dir, copyOfIt), harm)
				must(t, errors.Join(err, c.RepairSnapshots()))
				if got, _ := os.ReadFile(filepath.Join(dir, copyOfIt)); string(got) != string(want) {
					t.Fatalf("%s was %s, and is not as it was saved", copyOfIt, harm)
				}
			}
		}
	}
}

func TestASnapshotOfALaterReleaseIsNotRepaired(t *testing.T) {
	c, dir := withSample(t)
	path, later := filepath.Join(dir, "snapshot.json"), `{"version": 2}`
	must(t, c.RepairSnapshots())
	must(t, os.WriteFile(path, []byte(later), 0o600))
	must(t, c.RepairSnapshots())
	if got, _ := os.ReadFile(path); string(got) != later {
		t.Errorf("got %s", got)
	}
}

func TestAFailedSnapshotLeavesNothing(t *testing.T) {
	c, _ := open(t)
	err := c.SaveSnapshot(t.Context(), "v1.2", store.State{}, []string{"dev"}, func(string, string) error { return syscall.ENOSPC })
	if left, _ := os.ReadDir(filepath.Join(c.Dir, "snapshots")); !errors.Is(err, syscall.ENOSPC) || len(left) > 0 {
		t.Errorf("left %v: %v", left, err)
	}
	for _, name := range []string{"", "..", "a/b", "A", "a.partial"} {
		if _, err := c.FindSnapshot(name); err == nil {
			t.Errorf("%q is taken for a name", name)
		}
	}
}
