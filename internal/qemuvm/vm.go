package qemuvm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/drydock/drydock/internal/detach"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/internal/wait"
)

// These files are in a VM's directory, which is QEMU's working directory.
const (
	controlSocket = "qmp.sock"
	networkSocket = "net.sock"
	pidFile       = "qemu.pid"
	logFile       = "qemu.log"
)

// VM identifies a virtual machine by its directory within Network.Dir. Its QEMU process may or may not be running.
type VM struct {
	Network Network
	Name    string
}

// Dir returns the VM's directory, which must exist before Start.
func (v VM) Dir() string { return filepath.Join(v.Network.Dir, v.Name) }

// Status returns QEMU's run state, such as "running" or "paused", or "" if there is no process.
func (v VM) Status(ctx context.Context) (string, error) {
	status, err := execute(ctx, v.Dir(), "query-status")
	if errors.Is(err, errNotRunning) {
		return "", nil
	}
	return status, err
}

// Start powers on and connects the VM to its network.
func (v VM) Start(ctx context.Context, config Config) error {
	host, err := FindHost(ctx)
	if err != nil {
		return err
	}
	log := filepath.Join(v.Dir(), logFile)
	exited, err := detach.Start(ctx, append([]string{host.Binary, "-name", escape(v.Name)}, config.arguments(host)...), v.Dir(), log)
	if err != nil {
		return err
	}
	if err := (wait.Waiter{Timeout: time.Minute}).For(ctx, "QEMU", func(ctx context.Context) error {
		select {
		case err := <-exited:
			output, _ := os.ReadFile(log)
			return fault.New(fault.Hypervisor, "QEMU ended: %v\n%s", err, shell.Tail(string(output), 10)).Advise("Run 'drydock doctor'.")
		default:
			_, err := execute(ctx, v.Dir(), "query-status")
			return err
		}
	}); err != nil {
		return err
	}
	return v.Network.Ensure(ctx)
}

// Resume continues a paused VM.
func (v VM) Resume(ctx context.Context) error { return v.send(ctx, "cont") }

// PressPower presses the power button.
func (v VM) PressPower(ctx context.Context) error { return v.send(ctx, "system_powerdown") }

func (v VM) send(ctx context.Context, command string) error {
	if _, err := execute(ctx, v.Dir(), command); !errors.Is(err, errNotRunning) {
		return err
	}
	return nil
}

// PowerOff ends QEMU if it is running. For the network's last VM, it also waits for the switch to exit.
func (v VM) PowerOff(ctx context.Context) error {
	err := v.send(ctx, "quit")
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = v.kill()
	}
	if err != nil {
		return err
	}
	if err := (wait.Waiter{Timeout: time.Minute}).For(ctx, "QEMU to end", func(ctx context.Context) error {
		status, err := v.Status(ctx)
		if status != "" {
			return fmt.Errorf("it is %s", status)
		}
		return err
	}); err != nil {
		return err
	}
	return v.Network.awaitSwitchExit(ctx, v.Name)
}

// PID returns the process's ID. It is stale unless QEMU listens.
func (v VM) PID() (int, error) {
	text, err := os.ReadFile(filepath.Join(v.Dir(), pidFile))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// kill kills a QEMU process that accepts QMP connections but does not answer.
func (v VM) kill() error {
	pid, err := v.PID()
	if err != nil {
		return err
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return process.Kill()
}
