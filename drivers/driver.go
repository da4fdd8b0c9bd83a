// Package drivers defines what a backend must do to supply nodes. A driver
// knows machines, not Kubernetes.
package drivers

import (
	"context"
	"net"
	"net/netip"
)

// Driver supplies machines. Every method is safe to repeat, also after a crash,
// and may be called for different machines at once.
type Driver interface {
	// Traits says what the driver's machines are like on this host. It is quick.
	Traits() Traits
	// Check says what the host lacks to run the machine. It changes nothing.
	Check(ctx context.Context, machine Machine) error
	// Start creates what is missing, applies the machine's sizes and network
	// access, hands over the identity and powers on. It does not wait for SSH. It
	// restarts a running machine only if a change cannot be applied otherwise.
	Start(ctx context.Context, machine Machine, boot Boot) error
	// Stop powers off and keeps the disk. It needs only Dir and Name.
	Stop(ctx context.Context, machine Machine) error
	// Delete removes the machine, running or not. It needs only Dir and Name.
	Delete(ctx context.Context, machine Machine) error
	// Inspect observes the machine.
	Inspect(ctx context.Context, machine Machine) (Status, error)
	// Dial connects to a TCP port on a running machine's private address.
	Dial(ctx context.Context, machine Machine, port uint16) (net.Conn, error)
}

// Console is a Driver that keeps what a machine prints as it boots.
type Console interface {
	// Console returns the end of the last boot's output, as plain text.
	Console(machine Machine) (string, error)
}

// Traits is what the users of a driver must allow for.
type Traits struct {
	// Image is the form of the node image that Start takes.
	Image Form
	// Slowdown, from 1, is how many times longer than on the bare host work may take.
	Slowdown int
	// OwnClock is true if a machine's clock can differ from the host's.
	OwnClock bool
	// Caveat, if set, is why the user would rather have another driver.
	Caveat string
}

// Form is a shape of the node image.
type Form string

// The forms.
const (
	// Root is a folder with a root file system.
	Root Form = "root"
	// Disk is a raw disk that boots through EFI.
	Disk Form = "disk"
)

// MaxIndex is the highest Machine.Index that every driver has an address for.
const MaxIndex = 99

// Machine says which machine is meant and how it should be.
type Machine struct {
	// Dir is the cluster's private folder. Machines with the same Dir share a
	// network. The driver may keep files anywhere in it, and keeps those of one
	// machine in nodes/NAME, so that a cluster can be deleted without its state.
	Dir  string `json:"dir"`
	Name string `json:"name"`
	// Index, from 1, fixes the machine's address within the cluster.
	Index     int `json:"index"`
	CPUs      int `json:"cpus"`
	MemoryMiB int `json:"memoryMiB"`
	// DiskMiB is 0 for the driver's default.
	DiskMiB int `json:"diskMiB"`
	// Offline keeps all traffic within the cluster's network.
	Offline bool `json:"offline"`
}

// NodesDir is the folder, within Machine.Dir, that holds one folder per machine.
const NodesDir = "nodes"

// Boot is what a machine is given at every start.
type Boot struct {
	// Image is given only while all the cluster's machines are Absent. Later
	// machines are made from the same one, so a cluster never mixes releases.
	Image    Image
	Identity Identity
}

// Image is a built node image.
type Image struct {
	// Path is the image, in the driver's Form. It may be removed once a machine is made.
	Path string
	// Immutable lists folders in a Root whose files a node may delete but never
	// changes, so that nodes can share them.
	Immutable []string
}

// Identity makes a machine itself.
type Identity struct {
	// MachineID is 32 hexadecimal digits, for /etc/machine-id.
	MachineID string
	// HostKey is sshd's private key, in OpenSSH's PEM format.
	HostKey []byte
	// AuthorizedKey is the public key that logs in as root.
	AuthorizedKey []byte
}

// State is a machine's power state.
type State string

// The states of a machine.
const (
	Absent  State = "Absent"
	Stopped State = "Stopped"
	Running State = "Running"
)

// Status is what Inspect sees.
type Status struct {
	State State
	// Address is the machine's fixed address, with its network's prefix length.
	Address netip.Prefix
}
