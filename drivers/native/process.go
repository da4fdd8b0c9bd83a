//go:build linux

package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers/internal/record"
	"github.com/drydock/drydock/internal/wait"
)

// process identifies a detached process beyond doubt, so that a PID that the
// kernel has reused is never signalled.
type process struct {
	record.Header
	PID int `json:"pid"`
	// Birth is the host's boot ID and the process's start time.
	Birth  string `json:"birth"`
	Cgroup cgroup `json:"cgroup,omitzero"`
}

func recordProcess(path string, pid int, group cgroup) error {
	return record.Write(path, &process{PID: pid, Birth: birth(pid), Cgroup: group})
}

// readProcess returns a process that is not alive if there is no usable record.
func readProcess(path string) (p process, err error) {
	if err := record.Read(path, &p); err != nil {
		return process{}, err
	}
	return p, nil
}

// birth is empty for a process that has ended.
func birth(pid int) string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ""
	}
	// The fields of proc_pid_stat(5) from the third on; the second may hold anything.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, startTime = 0, 19
	if len(fields) <= startTime || fields[state] == "Z" {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(boot)) + "/" + fields[startTime]
}

func (p process) alive() bool { return p.Birth != "" && p.Birth == birth(p.PID) }

// end sends the signal, and kills the process if it outlasts the grace period.
func (p process) end(ctx context.Context, signal unix.Signal, grace time.Duration) error {
	if p.Birth == "" {
		return nil
	}
	// The handle is a pidfd. Taken before the check, it cannot mean a later process.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	send := func(signal unix.Signal) wait.Probe {
		return func(context.Context) error {
			if !p.alive() {
				return nil
			}
			// Sent each time: systemd drops signals until it has set its handlers.
			return errors.Join(fmt.Errorf("process %d still runs", p.PID), handle.Signal(signal))
		}
	}
	if grace > 0 {
		if err := (wait.Waiter{Timeout: grace}).For(ctx, "shutdown", send(signal)); err == nil || ctx.Err() != nil {
			return err
		}
	}
	return wait.Waiter{Timeout: time.Minute}.For(ctx, "a killed process to end", send(unix.SIGKILL))
}
