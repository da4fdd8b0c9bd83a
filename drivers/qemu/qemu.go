// Package qemu is the QEMU backend of package vm.
package qemu

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/qemuvm"
	"github.com/drydock/drydock/internal/shell"
)

// Backend runs guests in QEMU.
type Backend struct {
	// Emulate asks for software emulation, which is otherwise a last resort.
	Emulate bool
	// SwitchCommand is the command line of a binary that calls ServeSwitch. The directory is appended as
	// its last argument.
	SwitchCommand []string
}

var (
	_ vm.Backend     = Backend{}
	_ vm.PowerButton = Backend{}
)

const imageTool = "qemu-img"

// ServeSwitch runs the Ethernet switch between the guests in dir. It returns when none of them is running.
func ServeSwitch(ctx context.Context, dir string) error { return qemuvm.Network{Dir: dir}.Serve(ctx) }

func (b Backend) machine(guest vm.Guest) qemuvm.VM {
	return qemuvm.VM{Network: qemuvm.Network{Dir: filepath.Dir(guest.Dir), SwitchCommand: b.SwitchCommand}, Name: guest.Name}
}

// accelerator returns the accelerator to use. If it falls back to emulation, the error says why.
func (b Backend) accelerator() (qemuvm.Accelerator, error) {
	if b.Emulate {
		return qemuvm.TCG, nil
	}
	hardware, err := qemuvm.Accelerate()
	if err != nil {
		return qemuvm.TCG, err
	}
	return hardware, nil
}

// Speed implements vm.Backend.
func (b Backend) Speed() (slowdown int, caveat string) {
	accelerator, err := b.accelerator()
	if err != nil {
		caveat = fmt.Sprintf("QEMU will emulate the CPU, which is over ten times slower: %v", err)
	}
	if accelerator == qemuvm.TCG {
		return qemuvm.EmulationSlowdown, caveat
	}
	return vm.HardwareSlowdown, ""
}

// Check implements vm.Backend.
func (Backend) Check(ctx context.Context) error {
	if _, err := qemuvm.FindHost(ctx); err != nil {
		return err
	}
	if _, err := exec.LookPath(imageTool); err != nil {
		return fault.New(fault.HostUnsuitable, "%s is not on PATH", imageTool).Advise(qemuvm.InstallAdvice)
	}
	return nil
}

// DiskFile implements vm.Backend.
func (Backend) DiskFile() string { return "disk.qcow2" }

// MakeDisk implements vm.Backend. The disk holds only what differs from the image.
func (Backend) MakeDisk(ctx context.Context, image, dest string) error {
	// The path is relative, so that the cluster's directory can be moved.
	backing, err := filepath.Rel(filepath.Dir(dest), image)
	if err != nil {
		return err
	}
	return runImageTool(ctx, filepath.Dir(dest), "create", "-f", "qcow2", "-F", "raw", "-b", backing, filepath.Base(dest))
}

func runImageTool(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, imageTool, args...)
	cmd.Dir = dir
	_, err := shell.Run(cmd)
	return err
}

// Power implements vm.Backend.
func (b Backend) Power(ctx context.Context, guest vm.Guest) (vm.Power, error) {
	status, err := b.machine(guest).Status(ctx)
	switch status {
	case "":
		return vm.Off, err
	case "running":
		return vm.On, nil
	case "paused", "io-error", "prelaunch": // QEMU pauses a guest when the host's disk is full.
		return vm.Suspended, nil
	}
	return vm.Crashed, nil
}

// PowerOn implements vm.Backend.
func (b Backend) PowerOn(ctx context.Context, guest vm.Guest, h vm.Hardware) error {
	if err := runImageTool(ctx, guest.Dir, "resize", "-f", "qcow2", b.DiskFile(), fmt.Sprint(h.DiskMiB, "M")); err != nil {
		return err
	}
	accelerator, _ := b.accelerator()
	return b.machine(guest).Start(ctx, qemuvm.Config{
		CPUs: h.CPUs, MemoryMiB: h.MemoryMiB, Accelerator: accelerator, Console: vm.ConsoleFile,
		Drives: []qemuvm.Drive{
			{File: b.DiskFile(), Format: "qcow2", Device: qemuvm.VirtioDisk},
			{File: vm.SeedFile, Format: "raw", Device: qemuvm.VirtioDisk},
		},
		Uplink:  qemuvm.NIC{Device: qemuvm.VirtioNIC, MAC: h.Uplink},
		Private: qemuvm.NIC{Device: qemuvm.VirtioNIC, MAC: h.Private},
		NAT:     qemuvm.NAT{Lease: vm.NATLease(), SSH: h.SSH, Offline: h.Offline},
	})
}

// Resume implements vm.Backend. It also revives a switch that has died.
func (b Backend) Resume(ctx context.Context, guest vm.Guest, _ vm.Power) error {
	if err := b.machine(guest).Resume(ctx); err != nil {
		return err
	}
	return b.machine(guest).Network.Ensure(ctx)
}

// PressPower implements vm.PowerButton.
func (b Backend) PressPower(ctx context.Context, guest vm.Guest) error {
	return b.machine(guest).PressPower(ctx)
}

// PowerOff implements vm.Backend.
func (b Backend) PowerOff(ctx context.Context, guest vm.Guest) error {
	return b.machine(guest).PowerOff(ctx)
}
