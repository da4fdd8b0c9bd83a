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

// process is one, even if its number is used again.
type process struct {
	pid     int
	started uint64
}

// census lists the host's processes, but for the kernel's. It is empty where there is no /proc.
type census map[process]procfs.ProcStat

func takeCensus() census {
	const kernelThread = 0x00200000
	found := census{}
	all, _ := procfs.AllProcs()
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && stat.Flags&kernelThread == 0 {
			found[process{p.PID, stat.Starttime}] = stat
		}
	}
	return found
}

// since keeps those that the earlier census lacks. That finds a tool's helpers, whatever they are called.
func (c census) since(before census) census {
	maps.DeleteFunc(c, func(p process, _ procfs.ProcStat) bool { return before[p].PID != 0 })
	return c
}

// cpuSince is the seconds used since the earlier census, also by children that have ended.
func (c census) cpuSince(earlier census) (seconds float64) {
	byPID := map[int]process{}
	for p := range earlier {
		byPID[p.pid] = p
	}
	// One that ends hands all its time to its parent, also that from before the census.
	inherited := map[process]float64{}
	for p, stat := range earlier {
		heir := p
		for steps := 0; c[heir].PID == 0 && steps < len(earlier); steps++ {
			heir = byPID[earlier[heir].PPID]
		}
		if heir != p {
			inherited[heir] += stat.CPUTime() + childrenCPU(stat)
		}
	}
	for p, stat := range c {
		// The time of one that nobody waited for is handed to nobody.
		seconds += stat.CPUTime() - earlier[p].CPUTime() + max(0, childrenCPU(stat)-childrenCPU(earlier[p])-inherited[p])
	}
	return seconds
}

func childrenCPU(stat procfs.ProcStat) float64 {
	return procfs.ProcStat{UTime: uint(stat.CUTime), STime: uint(stat.CSTime)}.CPUTime()
}

// memoryMiB returns the proportional set sizes, by the processes' names.
func (c census) memoryMiB() (map[string]float64, error) {
	sizes := map[string]float64{}
	for p, stat := range c {
		size, err := pss(p.pid)
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		// Otherwise it has ended.
		if err == nil {
			sizes[stat.Comm] += float64(size) / (1 << 20)
		}
	}
	return sizes, nil
}

// idle measures every process that has appeared on the host since before the cluster.
func (l *life) idle(ctx context.Context, before census) error {
	if len(before) == 0 {
		return nil
	}
	if err := pause(ctx, settling); err != nil {
		return err
	}
	first, began := takeCensus().since(before), time.Now()
	if err := pause(ctx, window); err != nil {
		return err
	}
	last := takeCensus().since(before)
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
