package framework

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Traces are the things on the host that carry the cluster's name, which is
// random. Other specs' clusters come and go meanwhile, and do not count.
type Traces struct{ Processes, Mounts, Cgroups, Files []string }

// Traces finds them. Off Linux, it finds only files.
func (f *Framework) Traces() Traces {
	name := f.Sandbox.Cluster
	found := Traces{Files: named(f.Sandbox.StateDir(), name)}
	if runtime.GOOS != "linux" {
		return found
	}

	processes, err := filepath.Glob("/proc/[0-9]*")
	Arrange(err)
	for _, dir := range processes {
		// A process that ends meanwhile reads as empty. So does a zombie's command line.
		command, _ := os.ReadFile(dir + "/cmdline")
		cgroup, _ := os.ReadFile(dir + "/cgroup")
		if len(command) > 0 && dir != selfDir() && strings.Contains(string(command)+string(cgroup), name) {
			found.Processes = append(found.Processes, dir+" "+strings.ReplaceAll(string(command), "\x00", " "))
		}
	}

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

// selfDir is the spec's own process, whose arguments name the cluster too.
func selfDir() string {
	dir, err := filepath.EvalSymlinks("/proc/self")
	Arrange(err)
	return dir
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
