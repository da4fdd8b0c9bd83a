//go:build linux

package native

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers/native/internal/cgroup"
)

// startSleep starts a child whose name looks like more fields of /proc/PID/stat.
func startSleep(t *testing.T) *exec.Cmd {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "a) Z (b")
	if err := os.Symlink(sleep, link); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), link)
	child.Args = []string{"sleep", "60"}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	return child
}

// A running cluster may have been recorded by an earlier release, so these bytes must not change.
func TestTheRecordHoldsTheBootIDAndTheRawStartTime(t *testing.T) {
	pid := startSleep(t).Process.Pid
	read := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(content))
	}
	// The start time is field 22 in proc_pid_stat(5), and the name is field 2.
	stat := read(fmt.Sprintf("/proc/%d/stat", pid))
	startTime := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])[22-3]
	want := fmt.Sprintf(`{"version":1,"pid":%d,"birth":"%s/%s","cgroup":{"hierarchies":[{"controllers":"cpu,cpuacct","dir":"/a"}],"scope":"b","dir":"/c"}}`,
		pid, read("/proc/sys/kernel/random/boot_id"), startTime)

	path := filepath.Join(t.TempDir(), "process.json")
	group := cgroup.Group{Hierarchies: []cgroup.Hierarchy{{Controllers: "cpu,cpuacct", Dir: "/a"}}, Scope: "b", Dir: "/c"}
	if err := recordProcess(path, pid, group); err != nil {
		t.Fatal(err)
	}
	if got := read(path); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := birth(0); got != "" {
		t.Errorf("PID 0, which means no process, has the birth %q", got)
	}
}

func TestOnlyAProcessOfThisUserIsFound(t *testing.T) {
	pid := startSleep(t).Process.Pid
	if got := findProcess(func(proc procfs.Proc) bool { return proc.PID == pid }); got != pid {
		t.Errorf("found process %d, want %d", got, pid)
	}
	// An ordinary user sees root's processes, but root may be alone on the host.
	if os.Geteuid() == 0 {
		child := exec.CommandContext(t.Context(), "sleep", "60")
		child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		must(t, child.Start())
		t.Cleanup(func() { _ = child.Wait() })
	}
	if got := findProcess(func(proc procfs.Proc) bool {
		status, err := proc.NewStatus()
		return err == nil && status.UIDs[0] != uint64(os.Geteuid())
	}); got != 0 {
		t.Errorf("found process %d, which is another user's", got)
	}
	if pids := namespacePIDs(pid); !slices.Contains(pids, uint64(pid)) || len(pids) != len(namespacePIDs(os.Getpid())) {
		t.Errorf("process %d has the PIDs %v", pid, pids)
	}
}

func TestOnlyTheRecordedProcessIsSignalled(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	path := filepath.Join(t.TempDir(), "process.json")
	if err := recordProcess(path, child.Process.Pid, cgroup.Group{}); err != nil {
		t.Fatal(err)
	}
	recorded, err := readProcess(path)
	if err != nil {
		t.Fatal(err)
	}

	earlier := recorded
	earlier.Birth += "0"
	if err := earlier.terminate(t.Context(), unix.SIGKILL, 0); err != nil || !recorded.alive() {
		t.Fatalf("ending an earlier holder of the PID: error %v, the present one alive: %v", err, recorded.alive())
	}
	if err := recorded.terminate(t.Context(), unix.SIGKILL, 0); err != nil || recorded.alive() {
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
