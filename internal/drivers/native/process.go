//go:build linux

package native

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/internal/base/atomicfile"
	"github.com/drydock/drydock/internal/base/wait"
)

// process identifies a detached process beyond doubt, so that a PID that the
// kernel has reused is never signalled.
type process struct {
	Version int `json:"version"`
	PID     int `json:"pid"`
	// Birth is the host's boot ID and the process's start time.
	Birth  string `json:"birth"`
	Cgroup cgroup `json:"cgroup,omitzero"`
}

const processVersion = 1

func recordProcess(path string, pid int, group cgroup) error {
	content, err := json.Marshal(process{Version: processVersion, PID: pid, Birth: birth(pid), Cgroup: group})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o600)
}

// readProcess returns a process that is not alive if there is no record.
func readProcess(path string) (process, error) {
	var p process
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &p)
	}
	if err != nil {
		return process{}, fmt.Errorf("read %s: %w", path, err)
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
