//go:build linux

// Package native runs each node as systemd in Linux namespaces and a cgroup,
// with no daemon and no change to the host's network. An ordinary user's cluster is in a user namespace.
package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/internal/record"
	"github.com/drydock/drydock/drivers/native/internal/cgroup"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/userns"
)

// Driver is the native driver.
type Driver struct {
	// HelperCommand is the command line of a binary that passes one more argument to Help, normally drydock itself.
	HelperCommand []string
}

var _ drivers.Driver = Driver{}

// shutdownGrace is how long a clean shutdown may take. The node image normally needs a few seconds.
const shutdownGrace = 30 * time.Second

func recordPath(m drivers.Machine) string { return filepath.Join(m.NodeDir(), "process.json") }

// Traits implements drivers.Driver.
func (Driver) Traits() drivers.Traits {
	return drivers.Traits{Image: imageform.Root, Slowdown: 1, SharesKernel: true, Mounts: true, ShadowedRange: netip.MustParsePrefix(natNetwork)}
}

// Check implements drivers.Driver.
func (Driver) Check(ctx context.Context, m drivers.Machine) error {
	if m.DiskMiB != 0 {
		return fault.New(fault.BadInput, "--disk-size does not apply to the native driver, whose nodes share the host's disk").
			Advise("Leave the flag out.")
	}
	if userns.Needed() {
		if err := checkRootless(ctx); err != nil {
			return err
		}
	}
	if _, err := exec.LookPath(natBinary); err != nil && !m.Offline {
		return fault.New(fault.HostUnsuitable, "nodes reach the outside through %s, which is not on PATH", natBinary).
			Advise("Install the package %s, or pass --offline.", natBinary)
	}
	return checkStorage(m.Dir)
}

// Console implements drivers.Console.
func (Driver) Console(_ context.Context, m drivers.Machine) (string, error) {
	text, err := os.ReadFile(filepath.Join(m.NodeDir(), consoleLog))
	return string(text), err
}

// Start implements drivers.Driver.
func (d Driver) Start(ctx context.Context, m drivers.Machine, boot drivers.Boot) error {
	return d.asRoot(ctx, request{Operation: opStart, Machine: m, Boot: boot})
}

func (d Driver) start(ctx context.Context, m drivers.Machine, boot drivers.Boot, user int) error {
	if err := errors.Join(record.CheckVersion(recordPath(m)), checkOwner(m)); err != nil {
		return err
	}
	init := readInit(m)
	// If a rootless cluster's keeper was killed, the network went with it, and no new one can be connected to the node.
	if init.alive() && !inOwnUserNamespace(init.PID) {
		if err := init.terminate(ctx, cgroup.PoweroffSignal, shutdownGrace); err != nil {
			return err
		}
	}
	if init.alive() {
		if init.Version == 0 {
			if err := recordProcess(recordPath(m), init.PID, init.Cgroup); err != nil {
				return err
			}
		}
		if err := init.Cgroup.Limit(ctx, m); err != nil {
			return err
		}
		return errors.Join(joinNetwork(ctx, m, 0), syncMounts(m, init.PID, boot.Mounts))
	}
	// After a crash the last boot's cgroups remain, and the kubelet would spend
	// minutes on the dead containers that it finds in them.
	if err := init.Cgroup.Remove(ctx); err != nil {
		return err
	}
	if err := ensureDisk(ctx, m, boot.Image); err != nil {
		return fmt.Errorf("make the disk of %s: %w", m.Name, err)
	}
	if err := d.powerOn(ctx, m, boot, user); err != nil {
		return errors.Join(fmt.Errorf("boot %s: %w", m.Name, err), powerOff(context.WithoutCancel(ctx), m, 0))
	}
	return nil
}

// Stop implements drivers.Driver.
func (d Driver) Stop(ctx context.Context, m drivers.Machine) error {
	return d.asRoot(ctx, request{Operation: opStop, Machine: m})
}

// Delete implements drivers.Driver.
func (d Driver) Delete(ctx context.Context, m drivers.Machine) error {
	return d.asRoot(ctx, request{Operation: opDelete, Machine: m})
}

// Inspect implements drivers.Driver.
func (Driver) Inspect(_ context.Context, m drivers.Machine) (status drivers.Status, err error) {
	status = drivers.Status{State: drivers.Stopped, Address: nodeAddress(m)}
	if readInit(m).alive() {
		status.State = drivers.Running
	} else if _, err = os.Stat(filepath.Join(m.NodeDir(), varDir)); errors.Is(err, fs.ErrNotExist) {
		status.State, err = drivers.Absent, nil
	}
	return status, err
}

func powerOff(ctx context.Context, m drivers.Machine, grace time.Duration) error {
	init := readInit(m)
	// When the first process of a PID namespace exits, the kernel kills all the others.
	if err := init.terminate(ctx, cgroup.PoweroffSignal, grace); err != nil {
		return fmt.Errorf("power off %s: %w", m.Name, err)
	}
	if err := init.Cgroup.Remove(ctx); err != nil {
		return err
	}
	if err := os.RemoveAll(recordPath(m)); err != nil {
		return err
	}
	return leaveNetwork(ctx, m)
}
