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

// size is a node's limits, as its engine can apply them.
type size struct {
	memoryMiB int
	// quota is in microseconds of each period, or -1 for none. cpus is empty unless it is the limit instead.
	quota int
	cpus  cpuset.CPUSet
}

const cpuPeriod = 100_000

// sizeOf takes the container's present cpuset, if it has one.
func (d *Driver) sizeOf(ctx context.Context, m drivers.Machine, present string) (size, error) {
	out, err := d.Engine.run(ctx, "info", "--format="+d.Engine.cpus)
	version, countText, _ := strings.Cut(out, " ")
	if err != nil || strings.TrimPrefix(version, "v") != "1" {
		// Not --cpus, which Docker refuses above the host's count.
		return size{memoryMiB: m.MemoryMiB, quota: m.CPUs * cpuPeriod}, err
	}
	count, err := strconv.Atoi(countText)
	if err != nil {
		return size{}, fmt.Errorf("read the number of CPUs that %s has: %w", d.Engine.program, err)
	}
	s := size{memoryMiB: m.MemoryMiB, quota: -1}
	// An engine cannot take a cpuset away, only widen it.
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
