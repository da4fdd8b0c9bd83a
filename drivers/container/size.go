package container

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/cpulimit"
)

// size holds a node's resource limits, in the form that its engine can apply.
type size struct {
	memoryMiB int
	// quota is the CPU time in microseconds per period, or -1 for no limit. cpus is set only if a cpuset
	// limits the CPU instead.
	quota int
	cpus  cpuset.CPUSet
}

const cpuPeriod = 100_000

// sizeOf returns the machine's limits. present is the container's current cpuset, or "" if it has none.
func (d *Driver) sizeOf(ctx context.Context, m drivers.Machine, present string) (size, error) {
	out, err := d.Engine.run(ctx, "info", "--format="+d.Engine.cpusFormat)
	version, countText, _ := strings.Cut(out, " ")
	if err != nil || strings.TrimPrefix(version, "v") != "1" {
		// A quota is used instead of --cpus, which Docker refuses if it exceeds the host's number of CPUs.
		return size{memoryMiB: m.MemoryMiB, quota: m.CPUs * cpuPeriod}, err
	}
	count, err := strconv.Atoi(countText)
	if err != nil {
		return size{}, fmt.Errorf("read the number of CPUs that %s has: %w", d.Engine.binary, err)
	}
	s := size{memoryMiB: m.MemoryMiB, quota: -1}
	// An engine cannot remove a container's cpuset, so an existing one is widened instead.
	if m.CPUs < count || present != "" {
		all, err := cpuset.Parse(fmt.Sprint("0-", count-1))
		if err != nil {
			return size{}, err
		}
		s.cpus = cpulimit.Pick(m, all)
	}
	return s, nil
}

func (s size) flags() []string {
	flags := []string{
		fmt.Sprint("--cpu-period=", cpuPeriod), fmt.Sprint("--cpu-quota=", s.quota),
		fmt.Sprintf("--memory=%dm", s.memoryMiB), fmt.Sprintf("--memory-swap=%dm", s.memoryMiB),
	}
	if !s.cpus.IsEmpty() {
		flags = append(flags, "--cpuset-cpus="+s.cpus.String())
	}
	return flags
}

func (d *Driver) resize(ctx context.Context, m drivers.Machine, found *object) error {
	s, err := d.sizeOf(ctx, m, found.HostConfig.CpusetCpus)
	if err != nil {
		return err
	}
	// The engine changes only the container's own cgroup, and not those of the pods in it.
	if found.running() && s.cpus.String() != found.HostConfig.CpusetCpus && !s.cpus.IsEmpty() {
		if _, err := d.Engine.run(ctx, append([]string{"exec", found.ID}, cpulimit.Command("/sys/fs/cgroup/cpuset", s.cpus)...)...); err != nil {
			return err
		}
	}
	_, err = d.Engine.run(ctx, slices.Concat([]string{"update"}, s.flags(), []string{found.ID})...)
	return err
}
