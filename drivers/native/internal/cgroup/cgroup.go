//go:build linux

package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// cpuPeriod is the kernel's default, in microseconds.
	cpuPeriod = 100_000
)

// cgroup is where a node's processes are counted and limited. One field is set.
type cgroup struct {
	// Hierarchies serve cgroup v1.
	Hierarchies []hierarchy `json:"hierarchies,omitempty"`
	// Scope is a delegated unit, for cgroup v2 where systemd owns the tree.
	Scope string `json:"scope,omitempty"`
	// Dir serves cgroup v2 without systemd.
	Dir string `json:"dir,omitempty"`
}

func cgroupName(m drivers.Machine) string {
	// Clusters in two homes may have the same name.
	home := sha256.Sum256([]byte(m.Dir))
	return fmt.Sprintf("drydock-%s-%x", m.Name, home[:4])
}

// planCgroup names a node's cgroup, so that it can be recorded before it is made.
// It makes nothing that would outlast the process.
func planCgroup(ctx context.Context, m drivers.Machine, pid int) (cgroup, error) {
	name := cgroupName(m)
	// With the PID, the last boot's unit may still be on its way out.
	scope := fmt.Sprintf("%s-%d.scope", name, pid)

	var stat unix.Statfs_t
	if err := unix.Statfs(cgroupRoot, &stat); err != nil {
		return cgroup{}, fmt.Errorf("look at %s: %w", cgroupRoot, err)
	}
	_, err := os.Stat("/run/systemd/system")
	switch hasSystemd, unified := err == nil, stat.Type == unix.CGROUP2_SUPER_MAGIC; {
	case unified && hasSystemd:
		return cgroup{Scope: scope}, nil
	case unified:
		return cgroup{Dir: filepath.Join(cgroupRoot, name)}, nil
	case hasSystemd:
		// Outside a delegated unit, systemd empties and removes the v1 cgroups of
		// a controller as soon as none of its own units needs that controller.
		// Delegation alone does not count as a need for cpuacct and blkio.
		if err := startScope(ctx, scope, pid, enabled("CPUAccounting"), enabled("IOAccounting")); err != nil {
			return cgroup{}, err
		}
	}
	hierarchies, err := hierarchiesBelow(pid, name)
	return cgroup{Hierarchies: hierarchies}, err
}

// create makes the cgroup and moves the process into it.
func (c cgroup) create(ctx context.Context, pid int) error {
	switch {
	case c.Scope != "":
		return startScope(ctx, c.Scope, pid)
	case c.Dir != "":
		return createUnified(c.Dir, pid)
	}
	for _, h := range c.Hierarchies {
		if err := h.create(pid); err != nil {
			return err
		}
	}
	return nil
}

func (c cgroup) limit(ctx context.Context, m drivers.Machine) error {
	quota, bytes := uint64(m.CPUs)*cpuPeriod, uint64(m.MemoryMiB)<<20
	var errs []error
	switch {
	case c.Scope != "":
		errs = append(errs, limitScope(ctx, c.Scope, m.CPUs, bytes))
	case c.Dir != "":
		errs = append(errs, setNumber(c.Dir, "cpu.max", quota), setNumber(c.Dir, "memory.max", bytes))
	}
	for _, h := range c.Hierarchies {
		if h.has("cpu") {
			errs = append(errs, os.WriteFile(filepath.Join(h.Dir, "cpu.cfs_quota_us"), []byte("-1"), 0))
		}
		if h.has("cpuset") {
			errs = append(errs, h.confine(ctx, m))
		}
		if h.has("memory") {
			errs = append(errs, setNumber(h.Dir, "memory.limit_in_bytes", bytes))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fault.New(fault.HostUnsuitable, "limit %s to %d CPUs and %d MiB: %w", m.Name, m.CPUs, m.MemoryMiB, err).
			Advise("Cgroup v1 refuses a memory limit below what the node uses. Give a higher one, or stop the cluster first.")
	}
	return nil
}

// remove deletes the cgroup of a node that has ended. systemd does so for a scope.
func (c cgroup) remove(ctx context.Context) error {
	var dirs []string
	if c.Dir != "" {
		dirs = append(dirs, c.Dir)
	}
	for _, h := range c.Hierarchies {
		dirs = append(dirs, h.Dir)
	}
	// The kernel counts a process for a moment after it has gone.
	return wait.Waiter{Timeout: 30 * time.Second}.For(ctx, "the node's cgroups to empty", func(context.Context) error {
		var errs []error
		for _, dir := range dirs {
			errs = append(errs, removeTree(dir))
		}
		return errors.Join(errs...)
	})
}

// removeTree removes directories only, deepest first: a cgroup's files go with it.
func removeTree(root string) error {
	var dirs []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, dir := range slices.Backward(dirs) {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	return nil
}

func setNumber(dir, file string, value uint64) error {
	return os.WriteFile(filepath.Join(dir, file), []byte(strconv.FormatUint(value, 10)), 0)
}
