package node

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"

	"github.com/drydock/drydock/internal/shell"
)

// V1CPUSet lists the CPUs of a node under cgroup v1, where its size is a cpuset.
const V1CPUSet = "/sys/fs/cgroup/cpuset/cpuset.cpus"

// Capacity is what a node on a shared kernel can see of the host.
type Capacity struct {
	CPUs      cpuset.CPUSet
	MemoryMiB int
	// Confined is true if CPUs is V1CPUSet, and not all that the host has.
	Confined bool
}

// Capacity asks the node.
func (n *Node) Capacity(ctx context.Context) (c Capacity, err error) {
	out, err := n.Run(ctx, "sh", "-ec", `head -n 1 /proc/meminfo; cat /sys/devices/system/cpu/online; [ ! -e "$0" ] || cat "$0"`, V1CPUSet)
	if err != nil {
		return c, err
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	var kib int
	_, scanErr := fmt.Sscanf(lines[0], "MemTotal: %d kB", &kib)
	cpus, parseErr := cpuset.Parse(lines[len(lines)-1])
	if err := errors.Join(scanErr, parseErr); err != nil {
		return c, fmt.Errorf("read the CPUs and memory of %s: %w", n.Name, err)
	}
	return Capacity{CPUs: cpus, MemoryMiB: (kib + 1023) >> 10, Confined: len(lines) > 2}, nil
}

// HasEmulatedCPU finds QEMU's emulation also beneath a hypervisor that knows nothing of it.
func (n *Node) HasEmulatedCPU(ctx context.Context) (bool, error) {
	info, err := n.Run(ctx, "head", "/proc/cpuinfo")
	return strings.Contains(info, "QEMU TCG"), err
}

// FreeMiB returns the free space on the file system that holds etcd, the images and the pods.
func (n *Node) FreeMiB(ctx context.Context) (int, error) {
	out, err := n.Run(ctx, "df", "--block-size=1M", "--output=avail", "/var/lib")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(shell.Tail(out, 1)))
}
