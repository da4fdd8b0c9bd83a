//go:build linux

package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/drydock/drydock/drivers/internal/record"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
	"github.com/drydock/drydock/internal/wait"
)

// process is the stored record of a detached process. It holds more than the PID, so that a process that
// has reused the PID is never signalled.
type process struct {
	record.Header
	PID int `json:"pid"`
	// Birth is the host's boot ID and the process's start time.
	Birth  string       `json:"birth"`
	Cgroup cgroup.Group `json:"cgroup,omitzero"`
}

func recordProcess(path string, pid int, group cgroup.Group) error {
	return record.Write(path, &process{PID: pid, Birth: birth(pid), Cgroup: group})
}

// readProcess returns a process that is not alive if there is no usable record.
func readProcess(path string) (p process, err error) {
	if err := record.Read(path, &p); err != nil {
		return process{}, err
	}
	return p, nil
}

// birth returns "BOOT_ID/START_TIME", with the start time in clock ticks since the host booted.
// It is empty for a process that has ended. The value is stored, so its format must not change.
func birth(pid int) string {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return ""
	}
	stat, err := proc.Stat()
	if err != nil || stat.State == "Z" {
		return ""
	}
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, the start time alone has to do.
	return fmt.Sprintf("%s/%d", strings.TrimSpace(string(bootID)), stat.Starttime)
}

func (p process) alive() bool { return p.Birth != "" && p.Birth == birth(p.PID) }

// terminate sends the signal, and kills the process if it outlasts the grace period.
func (p process) terminate(ctx context.Context, signal unix.Signal, grace time.Duration) error {
	if p.Birth == "" {
		return nil
	}
	// The handle is a pidfd. It is opened before the check of Birth, so it cannot refer to a later process
	// with the same PID.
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
			// The signal is repeated, because systemd drops signals until it has installed its handlers.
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
