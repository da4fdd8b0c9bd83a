//go:build linux

package native

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock/drydock/drivers"
)

// readInit returns the node's first process. Without a usable record it asks the kernel,
// since a running node that is taken for stopped would be booted twice on one disk.
func readInit(m drivers.Machine) process {
	init, err := readProcess(recordPath(m))
	// No node runs without the cluster's network.
	if err == nil || !isNamespace(networkPath(m)) {
		return init
	}
	name := cgroupName(m)
	init = process{Cgroup: findCgroup(name)}
	// Its PID namespace is directly below this one. Those of its containers are deeper.
	depth := len(namespacePIDs(os.Getpid())) + 1
	init.PID = findProcess(func(pid int) bool {
		groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
		if !strings.Contains(string(groups), "/"+name) {
			return false
		}
		pids := namespacePIDs(pid)
		return len(pids) == depth && pids[depth-1] == "1"
	})
	init.Birth = birth(init.PID)
	return init
}

// readNAT is readInit for the process that leads out of the cluster's network.
func readNAT(m drivers.Machine) process {
	nat, err := readProcess(natRecordPath(m))
	if err == nil || !isNamespace(networkPath(m)) {
		return nat
	}
	pid := findProcess(func(pid int) bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return string(line) == strings.Join(natCommand(m), "\x00")+"\x00"
	})
	return process{PID: pid, Birth: birth(pid)}
}

// findProcess returns one of root's processes that matches, or 0.
func findProcess(matches func(pid int) bool) int {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && matches(pid) && slices.Equal(statusField(pid, "Uid"), []string{"0", "0", "0", "0"}) {
			return pid
		}
	}
	return 0
}

func namespacePIDs(pid int) []string { return statusField(pid, "NSpid") }

func statusField(pid int, name string) []string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// findCgroup is planCgroup after the fact.
func findCgroup(name string) (found cgroup) {
	scope := regexp.MustCompile("^" + regexp.QuoteMeta(name) + `-\d+\.scope$`)
	_, err := os.Stat(filepath.Join(cgroupRoot, "cgroup.controllers"))
	unified := err == nil
	_ = filepath.WalkDir(cgroupRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil // One that vanished was someone else's.
		case unified && scope.MatchString(entry.Name()):
			found.Scope = entry.Name()
		case unified && entry.Name() == name:
			found.Dir = path
		case entry.Name() == name:
			// Each hierarchy is mounted under the names of its controllers.
			controllers, _, _ := strings.Cut(strings.TrimPrefix(path, cgroupRoot+"/"), "/")
			found.Hierarchies = append(found.Hierarchies, hierarchy{Controllers: controllers, Dir: path})
		default:
			return nil
		}
		return fs.SkipDir
	})
	return found
}
