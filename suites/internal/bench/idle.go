package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/drydock/drydock/reports"
)

const (
	settling = 20 * time.Second
	// window is a multiple of the kubelet's periods.
	window = 20 * time.Second
)

// process identifies a process even if its PID is reused.
type process struct {
	pid     int
	started uint64
}

// processTable holds the host's processes, without kernel threads. It is empty where there is no /proc.
type processTable map[process]procfs.ProcStat

func listProcesses() processTable {
	const kernelThread = 0x00200000
	found := processTable{}
	all, _ := procfs.AllProcs()
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && stat.Flags&kernelThread == 0 {
			found[process{p.PID, stat.Starttime}] = stat
		}
	}
	return found
}

// since keeps the processes that the earlier table lacks. That finds a tool's background processes, whatever their names.
func (c processTable) since(before processTable) processTable {
	maps.DeleteFunc(c, func(p process, _ procfs.ProcStat) bool { return before[p].PID != 0 })
	return c
}

// cpuSince returns the CPU seconds used since the earlier table, including those of children that have exited.
func (c processTable) cpuSince(earlier processTable) (seconds float64) {
	byPID := map[int]process{}
	for p := range earlier {
		byPID[p.pid] = p
	}
	// When a process is reaped, the kernel adds all its CPU time to its parent's, including the time from before the earlier table.
	inherited := map[process]float64{}
	for p, stat := range earlier {
		ancestor := p
		for steps := 0; c[ancestor].PID == 0 && steps < len(earlier); steps++ {
			ancestor = byPID[earlier[ancestor].PPID]
		}
		if ancestor != p {
			inherited[ancestor] += stat.CPUTime() + childrenCPU(stat)
		}
	}
	for p, stat := range c {
		// The time of a child that was never waited for is not added to its parent, so the difference can be negative.
		seconds += stat.CPUTime() - earlier[p].CPUTime() + max(0, childrenCPU(stat)-childrenCPU(earlier[p])-inherited[p])
	}
	return seconds
}

func childrenCPU(stat procfs.ProcStat) float64 {
	return procfs.ProcStat{UTime: uint(stat.CUTime), STime: uint(stat.CSTime)}.CPUTime()
}

// memoryMiB returns the proportional set sizes, by the processes' names.
func (c processTable) memoryMiB() (map[string]float64, error) {
	sizes := map[string]float64{}
	for p, stat := range c {
		size, err := pss(p.pid)
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		// Any other error means that the process has exited.
		if err == nil {
			sizes[stat.Comm] += float64(size) / (1 << 20)
		}
	}
	return sizes, nil
}

// idle measures every process that has appeared on the host since before the cluster.
func (l *trial) idle(ctx context.Context, before processTable) error {
	if len(before) == 0 {
		return nil
	}
	if err := pause(ctx, settling); err != nil {
		return err
	}
	first, began := listProcesses().since(before), time.Now()
	if err := pause(ctx, window); err != nil {
		return err
	}
	last := listProcesses().since(before)
	l.round.Values[reports.IdleCPU] = 100 * last.cpuSince(first) / time.Since(began).Seconds()
	sizes, err := last.memoryMiB()
	if err != nil {
		fmt.Fprintf(l.Progress, "memory is not measured, since that needs root: %v\n", err)
		return nil
	}
	var counted []string
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		l.round.Values[reports.IdleMemory] += sizes[name]
		counted = append(counted, fmt.Sprintf("%s %.0f", name, sizes[name]))
	}
	fmt.Fprintf(l.Progress, "MiB of %s: %s\n", l.round.Entrant.Title(), strings.Join(counted, ", "))
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
