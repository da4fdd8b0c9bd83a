// Package vm is the driver of every hypervisor. It makes the seed, reaches the
// guest and decides what to do; a Backend has only its hypervisor's commands.
package vm

import (
	"context"
	"net"
	"net/netip"
	"path/filepath"

	"github.com/drydock/drydock/drivers"
)

// Backend is a hypervisor.
type Backend interface {
	// Speed returns the Slowdown and the Caveat of drivers.Traits.
	Speed() (slowdown int, caveat string)
	// Check says what the host lacks.
	Check(ctx context.Context) error
	// DiskFile names the guest's disk in its directory.
	DiskFile() string
	// MakeDisk makes a new disk at dest, in the guest's directory, from a raw image.
	MakeDisk(ctx context.Context, image, dest string) error

	Power(ctx context.Context, guest Guest) (Power, error)
	// PowerOn gives a guest that is Off its hardware, a grown disk included, and boots it.
	PowerOn(ctx context.Context, guest Guest, hardware Hardware) error
	// Resume makes a guest that is On or Suspended run, with all that it needs on the host.
	Resume(ctx context.Context, guest Guest, from Power) error
	// PowerOff pulls the plug, in any state, and returns when the guest's files are free.
	PowerOff(ctx context.Context, guest Guest) error
}

// HardwareSlowdown is the slowdown of a guest that runs on the host's CPU.
const HardwareSlowdown = 2

// Button is a Backend whose guests have a power button. Others are shut down over SSH.
type Button interface {
	PressPower(ctx context.Context, guest Guest) error
}

// Registry is a Backend that knows of guests beyond their directories.
type Registry interface {
	// Unregister makes it forget a guest that is Off.
	Unregister(ctx context.Context, guest Guest) error
}

// Leaser is a Backend whose NAT forwards no port, and whose guests the host reaches directly.
type Leaser interface {
	// Leases returns the addresses that the uplink may have, the likeliest first.
	Leases(hardware Hardware) ([]netip.Addr, error)
}

// Power is a guest's state, as far as it decides what to do.
type Power string

// The states.
const (
	Off Power = "off"
	On  Power = "on"
	// Suspended is paused, or saved to disk.
	Suspended Power = "suspended"
	// Crashed has a process and will never run again.
	Crashed Power = "crashed"
)

// Guest says which machine is meant.
type Guest struct {
	Name string
	// Dir is its directory, beside those of the cluster's other guests.
	Dir string
	// Cluster is the same for all of a cluster's guests, and unique on the host.
	Cluster ClusterID
}

// Files in a guest's directory.
const (
	// SeedFile is the CD that the guest reads at every boot.
	SeedFile = "seed.iso"
	// ConsoleFile gets the output of its first serial port.
	ConsoleFile = "console.log"
)

// Path returns the path of one of the guest's files.
func (g Guest) Path(name string) string { return filepath.Join(g.Dir, name) }

// Sizes is what a machine can change only by booting.
type Sizes struct {
	CPUs      int  `json:"cpus"`
	MemoryMiB int  `json:"memoryMiB"`
	DiskMiB   int  `json:"diskMiB"`
	Offline   bool `json:"offline"`
}

// DefaultDiskMiB is the size of a disk that was given none. Disk files are sparse.
const DefaultDiskMiB = 20 << 10

func sizesOf(m drivers.Machine) Sizes {
	sizes := Sizes{CPUs: m.CPUs, MemoryMiB: m.MemoryMiB, DiskMiB: m.DiskMiB, Offline: m.Offline}
	if sizes.DiskMiB == 0 {
		sizes.DiskMiB = DefaultDiskMiB
	}
	return sizes
}

// Hardware is what a guest boots with.
type Hardware struct {
	Sizes
	// Uplink is the NIC behind the hypervisor's NAT, and Private the one on the cluster's network.
	Uplink, Private net.HardwareAddr
	// SSH is the loopback port to forward to port 22 of NATLease. A Leaser has none.
	SSH netip.AddrPort
}

// NATLease is the address that QEMU and VirtualBox give every guest's uplink.
func NATLease() netip.Prefix { return netip.MustParsePrefix("10.0.2.15/24") }
