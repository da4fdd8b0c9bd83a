//go:build linux

package native

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

func TestHierarchiesArePlacedBelowTheCallersOwn(t *testing.T) {
	own := "5:cpu,cpuacct:/user.slice\n4:memory:/docker/abc/job\n3:name=systemd:/a:b\n2:unmounted:/\n0::/user.slice\n"
	mounts := []*mountinfo.Info{
		{Root: "/", Mountpoint: "/c/cpu,cpuacct", VFSOptions: "rw,cpu,cpuacct"},
		{Root: "/other", Mountpoint: "/elsewhere", VFSOptions: "rw,memory"},
		{Root: "/docker/abc", Mountpoint: "/c/memory", VFSOptions: "rw,memory"},
		{Root: "/", Mountpoint: "/c/systemd", VFSOptions: "rw,xattr,name=systemd"},
		{Root: "/", Mountpoint: "/c/unified", VFSOptions: "rw", FSType: "cgroup2"},
	}
	want := []hierarchy{
		{"cpu,cpuacct", "/c/cpu,cpuacct/user.slice/node"},
		{"memory", "/c/memory/job/node"},
		{"name=systemd", "/c/systemd/a:b/node"},
		{"", "/c/unified/user.slice/node"},
	}
	if diff := cmp.Diff(want, placeHierarchies(own, mounts, "node")); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheRecordedProcessIsSignalled(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	path := filepath.Join(t.TempDir(), "process.json")
	if err := recordProcess(path, child.Process.Pid, cgroup{}); err != nil {
		t.Fatal(err)
	}
	recorded, err := readProcess(path)
	if err != nil {
		t.Fatal(err)
	}

	earlier := recorded
	earlier.Birth += "0"
	if err := earlier.end(t.Context(), unix.SIGKILL, 0); err != nil || !recorded.alive() {
		t.Fatalf("ending an earlier holder of the PID: error %v, the present one alive: %v", err, recorded.alive())
	}
	if err := recorded.end(t.Context(), unix.SIGKILL, 0); err != nil || recorded.alive() {
		t.Fatalf("ending the process: error %v, alive: %v", err, recorded.alive())
	}
}

func TestAProcessOfAnotherFormatIsNotTrusted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "process.json")
	if err := os.WriteFile(path, []byte(`{"version":2,"pid":7,"birth":"then"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if p, err := readProcess(path); err == nil || p.PID != 0 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestNodesShareOnlyImmutableFiles(t *testing.T) {
	image, dest := t.TempDir(), filepath.Join(t.TempDir(), "var")
	if err := os.MkdirAll(filepath.Join(image, "var/blobs"), 0o755); err != nil {
		t.Fatal(err)
	}
	shared := map[string]bool{"blobs/layer": true, "meta.db": false}
	for name := range shared {
		if err := os.WriteFile(filepath.Join(image, "var", name), []byte(name), 0o640); err != nil {
			t.Fatal(err)
		}
	}
	if err := cloneVar(t.Context(), image, dest, []string{"var/blobs"}); err != nil {
		t.Fatal(err)
	}
	for name, want := range shared {
		original, _ := os.Stat(filepath.Join(image, "var", name))
		clone, _ := os.Stat(filepath.Join(dest, name))
		content, err := os.ReadFile(filepath.Join(dest, name))
		if err != nil || string(content) != name || clone.Mode() != original.Mode() || os.SameFile(original, clone) != want {
			t.Errorf("%s: content %q, error %v, shared %v; want it whole and shared %v", name, content, err, os.SameFile(original, clone), want)
		}
	}
}
