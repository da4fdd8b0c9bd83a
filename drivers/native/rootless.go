//go:build linux

package native

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
	"github.com/drydock/drydock/drivers/native/internal/keeper"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/internal/userns"
)

// operation is one of the driver's methods that need root.
type operation string

const (
	opStart       operation = "start"
	opStop        operation = "stop"
	opDelete      operation = "delete"
	opSaveDisk    operation = "save"
	opRestoreDisk operation = "restore"
)

// request is an operation with its arguments.
type request struct {
	Operation operation
	Machine   drivers.Machine
	Boot      drivers.Boot
	Dir       string
	// User is the host's ID of the user who is root in the user namespace. It is 0 for the real root.
	User int
}

// failure carries an error out of the user namespace.
type failure struct {
	Reason          fault.Reason
	Message, Advice string
}

func checkRootless(ctx context.Context) error {
	err := cgroup.CheckDelegation(os.Geteuid())
	if err == nil {
		err = userns.Check(ctx)
	}
	if reason, advice := fault.Explain(err); reason == fault.HostUnsuitable {
		return fault.New(reason, "the native driver cannot run without root: %w", err).
			Advise("%s\nOr run drydock as root: sudo env \"PATH=$PATH\" drydock ...", advice)
	}
	return err
}

func (d Driver) keeper(m drivers.Machine) keeper.Keeper {
	return keeper.Keeper{Dir: m.Dir, Command: d.helper(roleKeep), Idle: func() bool {
		running, err := anyRunning(m)
		return err == nil && !running
	}}
}

// asRoot carries out the request, for an ordinary user in a process in the cluster's user namespace.
func (d Driver) asRoot(ctx context.Context, r request) error {
	if !userns.Needed() {
		return d.carryOut(ctx, r)
	}
	r.User = os.Geteuid()
	input, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return d.keeper(r.Machine).Use(ctx, func(enter []string) error {
		cmd := exec.CommandContext(ctx, enter[0], slices.Concat(enter[1:], d.helper(roleCall))...)
		cmd.Stdin = bytes.NewReader(input)
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
		// The work must not go on after this process is killed. The kernel ties that signal to the thread.
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		output, err := shell.Run(cmd)
		if err != nil || len(output) == 0 {
			return errors.Join(ctx.Err(), err)
		}
		var f failure
		if err := json.Unmarshal(output, &f); err != nil {
			return err
		}
		if f.Reason == fault.Failed {
			return errors.New(f.Message)
		}
		return fault.New(f.Reason, "%s", f.Message).Advise("%s", f.Advice)
	})
}

// serveCall is the other end of asRoot.
func (d Driver) serveCall(ctx context.Context) error {
	var r request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	err := d.carryOut(ctx, r)
	if err == nil {
		return nil
	}
	reason, advice := fault.Explain(err)
	return json.NewEncoder(os.Stdout).Encode(failure{reason, err.Error(), advice})
}

func (d Driver) carryOut(ctx context.Context, r request) error {
	switch m := r.Machine; r.Operation {
	case opStart:
		return d.start(ctx, m, r.Boot, r.User)
	case opStop:
		return powerOff(ctx, m, shutdownGrace)
	case opDelete:
		if err := powerOff(ctx, m, 0); err != nil {
			return err
		}
		return removeDisk(ctx, m)
	case opSaveDisk:
		return copyDisk(ctx, m, m.NodeDir(), r.Dir)
	case opRestoreDisk:
		return restoreDisk(ctx, m, r.Dir)
	}
	return fmt.Errorf("the native driver has no operation %q", r.Operation)
}
