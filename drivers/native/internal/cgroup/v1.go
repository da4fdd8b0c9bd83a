//go:build linux

package cgroup

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"github.com/prometheus/procfs"
	"k8s.io/utils/cpuset"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/cpulimit"
	"github.com/drydock/drydock/internal/shell"
)

// Hierarchy is a node's place in one cgroup v1 hierarchy.
type Hierarchy struct {
	// Controllers is as in /proc/self/cgroup, such as "cpu,cpuacct" or "name=systemd".
	// It is empty for the v2 hierarchy of a hybrid host, which systemd uses too.
	Controllers string `json:"controllers"`
	Dir         string `json:"dir"`
}

func (h Hierarchy) has(controller string) bool {
	return slices.Contains(strings.Split(h.Controllers, ","), controller)
}

// hierarchiesBelow returns a cgroup with the name below each of the process's own cgroups. A node thus
// stays within its systemd scope, or else within the limits of the process that started it.
func hierarchiesBelow(pid int, name string) ([]Hierarchy, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return nil, err
	}
	own, err := proc.Cgroups()
	if err != nil {
		return nil, err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return nil, err
	}
	found := placeHierarchies(own, mounts, name)
	if len(found) == 0 {
		return nil, errors.New("no cgroup hierarchy is mounted")
	}
	return found, nil
}

func placeHierarchies(own []procfs.Cgroup, mounts []*mountinfo.Info, name string) []Hierarchy {
	var found []Hierarchy
	for _, group := range own {
		controllers := strings.Join(group.Controllers, ",")
		first, _, _ := strings.Cut(controllers, ",")
		for _, mount := range mounts {
			// In a container the mount may show only part of the hierarchy.
			below, err := filepath.Rel(mount.Root, group.Path)
			same := slices.Contains(strings.Split(mount.VFSOptions, ","), first) || (first == "" && mount.FSType == "cgroup2")
			if err == nil && filepath.IsLocal(below) && same {
				found = append(found, Hierarchy{Controllers: controllers, Dir: filepath.Join(mount.Mountpoint, below, name)})
				break
			}
		}
	}
	return found
}

func (h Hierarchy) create(pid int) error {
	if err := os.MkdirAll(h.Dir, 0o755); err != nil {
		return err
	}
	if h.has("cpuset") {
		// A new cpuset is empty, and admits no process.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(filepath.Dir(h.Dir), file))
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(h.Dir, file), value, 0); err != nil {
				return err
			}
		}
	}
	return setNumber(h.Dir, "cgroup.procs", uint64(pid))
}

// limitCPUs gives the node its share of the CPUs that its parent has.
func (h Hierarchy) limitCPUs(ctx context.Context, m drivers.Machine) error {
	available, err := readCPUs(filepath.Dir(h.Dir))
	if err != nil {
		return err
	}
	present, err := readCPUs(h.Dir)
	if err != nil {
		return err
	}
	wanted := cpulimit.Pick(m, available)
	if wanted.Equals(present) {
		return nil
	}
	command := cpulimit.Command(h.Dir, wanted)
	_, err = shell.Run(exec.CommandContext(ctx, command[0], command[1:]...))
	return err
}

func readCPUs(dir string) (cpuset.CPUSet, error) {
	list, err := os.ReadFile(filepath.Join(dir, "cpuset.cpus"))
	if err != nil {
		return cpuset.CPUSet{}, err
	}
	return cpuset.Parse(strings.TrimSpace(string(list)))
}
