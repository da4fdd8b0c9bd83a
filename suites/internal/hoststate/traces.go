package hoststate

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
)

// Traces are the things on the host that carry a cluster's name, which is
// random. Other specs' clusters come and go meanwhile, and do not count.
type Traces struct{ Processes, Mounts, Cgroups, Files []string }

// FindTraces returns the traces of the sandbox's cluster. On other systems than Linux it finds only files.
func FindTraces(sandbox *tool.Sandbox) (found Traces, err error) {
	name := sandbox.Cluster
	found.Files = named(sandbox.StateDir(), name, math.MaxInt)
	if runtime.GOOS != "linux" {
		return found, nil
	}
	found.Cgroups = named("/sys/fs/cgroup", name, math.MaxInt)
	found.Processes, err = ProcessesNamed(name)

	// procfs.GetMounts is not used: it fails as a whole on one line that it cannot parse, and whole lines are wanted here.
	mounts, readErr := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(mounts)) {
		if strings.Contains(line, name) {
			found.Mounts = append(found.Mounts, line)
		}
	}
	return found, errors.Join(err, readErr)
}

// StrayFiles returns what carries the cluster's name in the directories where binaries usually keep files, apart from the sandbox.
func StrayFiles(sandbox *tool.Sandbox) (paths []string) {
	const depth = 3
	roots := []string{os.TempDir(), "/tmp", "/var/tmp", "/var/lib", "/var/cache", "/run", "/dev/shm", "/etc", "/opt", "/usr/local", filepath.Dir(filepath.Dir(sandbox.Dir))}
	// Only the hidden directories of the user's home are searched, since macOS asks for permission to read the others.
	if home, err := os.UserHomeDir(); err == nil {
		entries, _ := os.ReadDir(home)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") || strings.Contains(entry.Name(), sandbox.Cluster) {
				roots = append(roots, filepath.Join(home, entry.Name()))
			}
		}
	}
	for _, root := range roots {
		paths = append(paths, named(root, sandbox.Cluster, depth)...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == sandbox.Dir })
}

// named returns the topmost entries whose names contain name, at most depth levels below root.
func named(root, name string, depth int) []string {
	var paths []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // An entry that vanished, or that cannot be read, belongs to someone else.
		}
		matches := strings.Contains(entry.Name(), name)
		if matches {
			paths = append(paths, path)
		}
		if entry.IsDir() && (matches || strings.Count(path[len(root):], string(filepath.Separator)) >= depth) {
			return fs.SkipDir
		}
		return nil
	})
	return paths
}
