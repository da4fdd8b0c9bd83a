package qemuvm

import (
	"context"
	"os/exec"
	"regexp"
	"runtime"

	"golang.org/x/mod/semver"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// Accelerator is what executes a guest's instructions.
type Accelerator string

// These are the supported accelerators.
const (
	KVM Accelerator = "kvm"
	HVF Accelerator = "hvf"
	// TCG is software emulation.
	TCG Accelerator = "tcg"
)

// EmulationSlowdown is how many times longer than on the host work may take under TCG.
const EmulationSlowdown = 12

// InstallAdvice says how to get QEMU.
const InstallAdvice = "Install QEMU 7.2 or later with EFI firmware: 'brew install qemu', or the packages qemu-system-x86, qemu-utils and ovmf " +
	"(on Arm: qemu-system-arm, qemu-utils and qemu-efi-aarch64)."

// Host is the installed QEMU, for guests of the host's own architecture.
type Host struct {
	Binary   string
	Version  string
	Firmware Firmware
}

func architecture() string {
	if runtime.GOARCH == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}

// FindHost finds QEMU and its firmware.
func FindHost(ctx context.Context) (host Host, err error) {
	name := "qemu-system-" + architecture()
	if host.Binary, err = exec.LookPath(name); err != nil {
		return host, fault.New(fault.HostUnsuitable, "%s is not on PATH", name).Advise(InstallAdvice)
	}
	out, err := shell.Run(exec.CommandContext(ctx, host.Binary, "--version"))
	if err != nil {
		return host, fault.New(fault.HostUnsuitable, "%w", err).Advise(InstallAdvice)
	}
	host.Version = "v" + regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(out))
	// QEMU 7.2 is the first version with a network backend on Unix sockets.
	if semver.Compare(host.Version, "v7.2.0") < 0 {
		return host, fault.New(fault.HostUnsuitable, "QEMU %s is too old", host.Version).Advise(InstallAdvice)
	}
	host.Firmware, err = findFirmware(firmwareDirs(host.Binary), architecture())
	return host, err
}

func (Host) machine() string {
	if runtime.GOARCH == "arm64" {
		return "virt,gic-version=max"
	}
	return "q35,sata=off,smm=off"
}

func (h Host) processor(accelerator Accelerator) []string {
	if accelerator != TCG {
		return []string{"-accel", string(accelerator), "-cpu", "host"}
	}
	threads := "multi"
	// Before QEMU 8.1, one vCPU thread could run code that another had just patched, which made the
	// guest's kernel panic.
	if semver.Compare(h.Version, "v8.1.0") < 0 {
		threads = "single"
	}
	// Five levels of page tables, and copying byte by byte, are slower when emulated.
	cpu := "max,la57=off,erms=off,fsrm=off"
	if runtime.GOARCH == "arm64" {
		cpu = "cortex-a72"
	}
	return []string{
		"-accel", "tcg,thread=" + threads, "-cpu", cpu,
		// The boot loader appends this to the kernel's command line. An emulated CPU needs no mitigations
		// because it does not speculate. Setting a timer or reading any clock but the TSC is a slow call
		// into QEMU. With nohz, each tick sets the timer for the next, so a CPU that misses one runs no more timers.
		"-smbios", "type=11,value=io.systemd.boot.kernel-cmdline-extra=mitigations=off tsc=reliable highres=off nohz=off preempt=none psi=0 init_on_alloc=0 drydock_slice_ns=20000000" + timerOptions(),
	}
}
