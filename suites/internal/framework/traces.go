package framework

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// Traces are the things on the host that carry the cluster's name, which is
// random. Other specs' clusters come and go meanwhile, and do not count.
type Traces struct{ Processes, Mounts, Cgroups, Files []string }

// Traces returns the cluster's traces. On other systems than Linux it finds only files.
func (f *Framework) Traces() Traces {
	name := f.Sandbox.Cluster
	found := Traces{Files: named(f.Sandbox.StateDir(), name)}
	if runtime.GOOS != "linux" {
		return found
	}

	found.Processes = processesNamed(name)

	// procfs.GetMounts is not used: it fails as a whole on one line that it cannot parse, and whole lines are wanted here.
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	Arrange(err)
	for line := range strings.Lines(string(mounts)) {
		if strings.Contains(line, name) {
			found.Mounts = append(found.Mounts, line)
		}
	}

	found.Cgroups = named("/sys/fs/cgroup", name)
	return found
}

// processesNamed describes the processes whose command line or cgroup contains name.
// It leaves out the spec's own process, whose arguments name the cluster too.
func processesNamed(name string) (found []string) {
	self, err := procfs.Self()
	Arrange(err)
	processes, err := procfs.AllProcs()
	Arrange(err)
	for _, process := range processes {
		// The command line is empty for a zombie, and for a process that has exited since it was listed.
		args, _ := process.CmdLine()
		if len(args) == 0 || process.PID == self.PID {
			continue
		}
		command := strings.Join(args, " ")
		cgroups, _ := process.Cgroups()
		if strings.Contains(command, name) || slices.ContainsFunc(cgroups, func(c procfs.Cgroup) bool { return strings.Contains(c.Path, name) }) {
			found = append(found, fmt.Sprintf("/proc/%d %s", process.PID, command))
		}
	}
	return found
}

// named returns the topmost entries below root whose names contain name.
func named(root, name string) []string {
	var paths []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.Contains(entry.Name(), name) {
			paths = append(paths, path)
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil // An entry that vanished belonged to someone else.
	})
	return paths
}
