//go:build linux

// Package cgroup creates, limits, finds and removes the cgroup of a native node. It handles cgroup v1 and v2,
// with or without systemd on the host.
package cgroup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
)

const (
	mountPoint = "/sys/fs/cgroup"
	// cpuPeriod is the kernel's default, in microseconds.
	cpuPeriod = 100_000
)

// PoweroffSignal is SIGRTMIN+4, on which a node's systemd shuts down.
const PoweroffSignal = unix.Signal(38)

// Group is the cgroup that holds and limits a node's processes. It is stored as JSON in the node's process record.
type Group struct {
	// Hierarchies is set for cgroup v1.
	Hierarchies []Hierarchy `json:"hierarchies,omitempty"`
	// Scope is a delegated unit, for cgroup v2 where systemd owns the tree.
	Scope string `json:"scope,omitempty"`
	// User is the ID of the user whose systemd has the Scope, or 0 for the system's.
	User int `json:"user,omitempty"`
	// Dir is set for cgroup v2 without systemd.
	Dir string `json:"dir,omitempty"`
}

// Name returns the name of the machine's cgroup.
func Name(m drivers.Machine) string {
	// The hash keeps apart clusters that have the same name under different values of DRYDOCK_HOME.
	home := sha256.Sum256([]byte(m.Dir))
	return fmt.Sprintf("drydock-%s-%x", m.Name, home[:4])
}

// Plan chooses a node's cgroup, so that it can be recorded before it is created. It creates nothing that
// would outlast the process. user is as in Group.
func Plan(ctx context.Context, m drivers.Machine, pid, user int) (Group, error) {
	name := Name(m)
	// The name includes the PID, because systemd may not have removed the last boot's unit yet.
	scope := fmt.Sprintf("%s-%d.scope", name, pid)

	var stat unix.Statfs_t
	if err := unix.Statfs(mountPoint, &stat); err != nil {
		return Group{}, fmt.Errorf("look at %s: %w", mountPoint, err)
	}
	_, err := os.Stat("/run/systemd/system")
	switch hasSystemd, unified := err == nil, stat.Type == unix.CGROUP2_SUPER_MAGIC; {
	case unified && hasSystemd:
		return Group{Scope: scope, User: user}, nil
	case unified:
		return Group{Dir: filepath.Join(mountPoint, name)}, nil
	case hasSystemd:
		// Outside a delegated unit, systemd empties and removes the v1 cgroups of
		// a controller as soon as none of its own units needs that controller.
		// Delegation alone does not count as a need for cpuacct and blkio.
		if err := (Group{Scope: scope}).startScope(ctx, pid, enabled("CPUAccounting"), enabled("IOAccounting")); err != nil {
			return Group{}, err
		}
	}
	hierarchies, err := hierarchiesBelow(pid, name)
	return Group{Hierarchies: hierarchies}, err
}

// Find searches the cgroup file system for the group with this Name. It is for a node whose record is lost.
func Find(name string) (found Group) {
	scope := regexp.MustCompile("^" + regexp.QuoteMeta(name) + `-\d+\.scope$`)
	_, err := os.Stat(filepath.Join(mountPoint, "cgroup.controllers"))
	unified := err == nil
	_ = filepath.WalkDir(mountPoint, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil // A cgroup that vanished during the walk was not the node's.
		case unified && scope.MatchString(entry.Name()):
			found.Scope, found.User = entry.Name(), managerOf(path)
		case unified && entry.Name() == name:
			found.Dir = path
		case entry.Name() == name:
			// Each hierarchy is mounted under the names of its controllers.
			controllers, _, _ := strings.Cut(strings.TrimPrefix(path, mountPoint+"/"), "/")
			found.Hierarchies = append(found.Hierarchies, Hierarchy{Controllers: controllers, Dir: path})
		default:
			return nil
		}
		return fs.SkipDir
	})
	return found
}

// Create makes the cgroup and moves the process into it.
func (c Group) Create(ctx context.Context, pid int) error {
	switch {
	case c.Scope != "":
		return c.startScope(ctx, pid)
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

// Limit applies the machine's CPU and memory sizes, also while it runs.
func (c Group) Limit(ctx context.Context, m drivers.Machine) error {
	quota, bytes := uint64(m.CPUs)*cpuPeriod, uint64(m.MemoryMiB)<<20
	var errs []error
	switch {
	case c.Scope != "":
		errs = append(errs, c.limitScope(ctx, m.CPUs, bytes))
	case c.Dir != "":
		errs = append(errs, setNumber(c.Dir, "cpu.max", quota), setNumber(c.Dir, "memory.max", bytes))
	}
	for _, h := range c.Hierarchies {
		if h.has("cpu") {
			errs = append(errs, os.WriteFile(filepath.Join(h.Dir, "cpu.cfs_quota_us"), []byte("-1"), 0))
		}
		if h.has("cpuset") {
			errs = append(errs, h.limitCPUs(ctx, m))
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

// Remove deletes the cgroup of a node that has stopped. A scope is left for systemd to remove.
func (c Group) Remove(ctx context.Context) error {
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
