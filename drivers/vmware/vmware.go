// Package vmware is the backend of package vm for Fusion and Workstation. It needs no VMware Tools.
package vmware

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/internal/wait"
)

// Backend runs guests through vmrun.
type Backend struct{}

var (
	_ vm.Backend     = Backend{}
	_ vm.LeaseReader = Backend{}
)

// lockTimeout is how long a VM's locks may outlast it.
const lockTimeout = 2 * time.Minute

// Speed implements vm.Backend.
func (Backend) Speed() (slowdown int, caveat string) { return vm.HardwareSlowdown, "" }

// Check implements vm.Backend.
func (Backend) Check(ctx context.Context) error {
	if _, err := findBinary(); err != nil {
		return err
	}
	if _, err := vmrun(ctx, "list"); err != nil {
		return fault.New(fault.HostUnsuitable, "%w", err).Advise("Open VMware once, so that it can finish installing itself.")
	}
	_, linuxErr := os.Stat("/usr/lib/vmware/bin/vmware-vmx")
	if _, moduleErr := os.Stat("/dev/vmmon"); linuxErr == nil && moduleErr != nil {
		return fault.New(fault.HostUnsuitable, "VMware's kernel module, vmmon, is not loaded").
			Advise("Run 'sudo vmware-modconfig --console --install-all'. With Secure Boot on, the modules must be signed.")
	}
	return nil
}

// DiskFile implements vm.Backend.
func (Backend) DiskFile() string { return extentFile }

// MakeDisk implements vm.Backend.
func (Backend) MakeDisk(_ context.Context, image, dest string) error {
	return atomicfile.Copy(image, dest)
}

// Power implements vm.Backend. vmrun cannot tell a paused guest from a running one.
func (Backend) Power(ctx context.Context, guest vm.Guest) (vm.Power, error) {
	out, err := vmrun(ctx, "list")
	if err != nil {
		return "", err
	}
	running, err := listed(out, guest.Path(vmxFile))
	switch {
	case running:
		return vm.On, nil
	case files(guest, "*.vmss") != nil:
		return vm.Suspended, err
	}
	return vm.Off, err
}

func files(guest vm.Guest, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(guest.Dir), pattern) // The patterns are constants.
	return names
}

// PowerOn implements vm.Backend.
func (b Backend) PowerOn(ctx context.Context, guest vm.Guest, h vm.Hardware) error {
	if snapshots := files(guest, "disk-[0-9]*.vmdk"); snapshots != nil {
		return fault.New(fault.Hypervisor, "%s has a VMware snapshot, and booting from the disk below it would lose data", guest.Name).
			Advise("Delete the snapshots in VMware, which keeps the current state.")
	}
	extent, err := os.Stat(guest.Path(extentFile))
	if err != nil {
		return err
	}
	size := max(extent.Size(), int64(h.DiskMiB)<<20)
	if err := os.Truncate(guest.Path(extentFile), size); err != nil {
		return err
	}
	if err := errors.Join(
		atomicfile.Write(guest.Path(descriptorFile), renderDescriptor(size), 0o600),
		atomicfile.Write(guest.Path(plistFile), []byte(plist), 0o600),
		atomicfile.Write(guest.Path(vmxFile), renderVMX(guest.Name, h, runtime.GOARCH), 0o600),
	); err != nil {
		return err
	}
	return b.Resume(ctx, guest, vm.Off)
}

// Resume implements vm.Backend.
func (Backend) Resume(ctx context.Context, guest vm.Guest, from vm.Power) error {
	if from == vm.On {
		return nil
	}
	if _, err := vmrun(ctx, "start", guest.Path(vmxFile), "nogui"); err != nil {
		// vmrun itself often says no more than "Unknown error".
		log, _ := os.ReadFile(guest.Path("vmware.log"))
		return fault.New(fault.Hypervisor, "%w\n%s", err, shell.Tail(string(log), 15)).Advise("See %s.", guest.Path("vmware.log"))
	}
	return nil
}

// PowerOff implements vm.Backend.
func (b Backend) PowerOff(ctx context.Context, guest vm.Guest) error {
	return wait.Waiter{Timeout: lockTimeout, Interval: 250 * time.Millisecond}.For(ctx, "VMware to release "+guest.Name, func(ctx context.Context) error {
		power, err := b.Power(ctx, guest)
		if err != nil {
			return err
		}
		if power == vm.On {
			// This fails for a guest that has just gone off by itself, so the next poll decides the result.
			_, err := vmrun(ctx, "stop", guest.Path(vmxFile), "hard")
			return errors.Join(errors.New("it still runs"), err)
		}
		return clearLocks(guest)
	})
}
