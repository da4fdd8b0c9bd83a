// Package drivers defines what a backend must do to supply nodes. A driver
// knows machines, not Kubernetes.
package drivers

import (
	"context"
	"net"
	"net/netip"

	"github.com/drydock/drydock/internal/imageform"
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

// Named is a driver under the name that users give.
type Named struct {
	Name string
	Driver
}

// Console is a Driver that keeps what a machine prints as it boots.
type Console interface {
	// Console returns the end of the last boot's output, as plain text.
	Console(ctx context.Context, machine Machine) (string, error)
}

// Existing is a Driver whose machines are the user's. They exist before Start and
// after Delete, and keep their own names, keys, sizes and network. Such a machine
// is Absent until the kit is on it, and Running while the kit's services are.
type Existing interface {
	// Locate is Check, and also gives the address that the machine has as a node, if that can be known.
	Locate(ctx context.Context, machine Machine) (netip.Prefix, error)
	// Connect logs in, with the user's own login, to a machine that has the kit.
	Connect(ctx context.Context, machine Machine) (Conn, error)
}

// Disks is a Driver that can keep a copy of a machine's disk in a directory.
type Disks interface {
	// SaveDisk copies the disk of a stopped machine into dir, which is empty.
	SaveDisk(ctx context.Context, machine Machine, dir string) error
	// RestoreDisk gives a machine that is stopped or absent the disk in dir, and leaves dir as it is.
	RestoreDisk(ctx context.Context, machine Machine, dir string) error
}

// SSHPort leads Dial to a machine's sshd.
const SSHPort = 22

// Traits is what the users of a driver must allow for.
type Traits struct {
	// Image is the form of the node image that Start takes.
	Image imageform.Form
	// Slowdown, from 1, is how many times longer than on the bare host work may take.
	Slowdown int
	// Emulated is true if the machines' CPUs are known to be emulated.
	Emulated bool
	// SharesKernel is true if a machine sees all of the host's CPUs and memory, whatever its own size.
	SharesKernel bool
	// OwnClock is true if a machine's clock can differ from the host's.
	OwnClock bool
	// Mounts is true if Start applies Boot.Mounts.
	Mounts bool
	// Reboots is true if a change of Offline or Mounts restarts a machine, and RebootsToResize if one of its sizes does.
	Reboots, RebootsToResize bool
	// Remote is true if each machine needs a Login.
	Remote bool
	// Hides, if set, is a network that the machines have to themselves, so they cannot reach the host's addresses in it.
	Hides netip.Prefix
	// Caveat, if set, is why the user would rather have another driver.
	Caveat string
}

// MaxIndex is the highest Machine.Index that every driver has an address for.
const MaxIndex = 99

// Machine says which machine is meant and how it should be.
type Machine struct {
	// Dir is the cluster's private directory. Machines with the same Dir share a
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
	// ControlPlane is true if the machine needs a control plane's ports to be free.
	ControlPlane bool `json:"controlPlane,omitempty"`
	// Login is set for the machines of a Remote driver.
	Login Login `json:"login,omitzero"`
}

// Mount shows a directory of the host in a machine. Both paths are absolute.
type Mount struct {
	Host string `json:"host"`
	Node string `json:"node"`
}

func (m Mount) String() string { return m.Host + ":" + m.Node }

// Login is the user's way in to a machine. Only Address is needed.
type Login struct {
	// Address is a host's name or address, or an alias in ConfigFile.
	Address string `json:"address"`
	Port    uint16 `json:"port"`
	User    string `json:"user"`
	// KeyFile is a private key, and ConfigFile an ssh_config. Both paths are absolute.
	KeyFile    string `json:"keyFile"`
	ConfigFile string `json:"configFile"`
}

// Boot is what a machine is given at every start.
type Boot struct {
	// Image is given only while all the cluster's machines are Absent. Later
	// machines are made from the same one, so a cluster never mixes releases.
	Image    imageform.Image
	Identity Identity
	// Avoid lists ranges that a new cluster's network should not overlap.
	Avoid []netip.Prefix
	// Mounts are all that the machine should have. None lies within another.
	Mounts []Mount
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
	// Unreachable is for a brought machine that does not answer, or not as itself.
	Unreachable State = "Unreachable"
)

// Status is what Inspect sees.
type Status struct {
	State State
	// Address is the machine's fixed address, with its network's prefix length.
	// A driver may not know it until the machine is made.
	Address netip.Prefix
	// Cause says why it is Unreachable.
	Cause error
	// SSHUser and SSHKey, a file, are set where the user's own login is the way in.
	SSHUser, SSHKey string
}
