//go:build linux

package cgroup

import (
	"fmt"
	"os"
	"path/filepath"
)

// createUnified creates a cgroup at the top of the tree. It cannot go below the caller's, because a v2
// cgroup that holds processes cannot enable controllers for its children.
func createUnified(dir string, pid int) error {
	control := filepath.Join(filepath.Dir(dir), "cgroup.subtree_control")
	if err := os.WriteFile(control, []byte("+cpu +cpuset +memory +pids"), 0); err != nil {
		return fmt.Errorf("enable the cpu, cpuset, memory and pids controllers: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return setNumber(dir, "cgroup.procs", uint64(pid))
}
