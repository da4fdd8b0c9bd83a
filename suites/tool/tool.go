// Package tool is what the suites know of a cluster manager.
package tool

import (
	"context"
	"errors"
)

// ErrAdapter marks a fault of the adapter's, which is not held against the tool.
var ErrAdapter = errors.New("the adapter is at fault")

// Tool drives one cluster through a tool's real command line. An adapter never
// retries, waits or repairs: that would be credited to the tool. It embeds
// Undeclared for the methods of the features that it lacks.
type Tool interface {
	// Describe says what the tool is and what it can do on the driver.
	Describe(ctx context.Context) (Info, error)
	// Prepare does slow work once before any spec, such as building images.
	Prepare(ctx context.Context, needs []Feature) error

	Start(ctx context.Context, options StartOptions) error
	Stop(ctx context.Context) error
	// Delete succeeds when there is no cluster, too.
	Delete(ctx context.Context) error
	Status(ctx context.Context) (Status, error)
	// Exec runs a shell command as root on a node and returns its output.
	Exec(ctx context.Context, node, command string) (string, error)
	// LoadImage puts an image archive on every node.
	LoadImage(ctx context.Context, archive string) error
	// List returns what the tool prints of all its clusters, if it declares Listing.
	List(ctx context.Context) (string, error)

	Nodes
	Ingress
}

// Nodes is used only if the tool declares NodeCommands.
type Nodes interface {
	AddNode(ctx context.Context) error
	DeleteNode(ctx context.Context, node string) error
	StartNode(ctx context.Context, node string) error
	StopNode(ctx context.Context, node string) error
}

// Ingress is used only if the tool declares IngressAddon.
type Ingress interface {
	// EnableIngress uses the tool's own controller image if image is empty.
	EnableIngress(ctx context.Context, image string) error
	DisableIngress(ctx context.Context) error
	// ControllerArchive returns the path of an archive of the tool's own controller image, if it declares IngressImage.
	ControllerArchive(ctx context.Context) (string, error)
}

// Feature is something that a spec needs and a tool may declare.
type Feature string

// The features.
const (
	Restart          Feature = "restart"
	MultiNode        Feature = "multi-node"
	NodeCommands     Feature = "node-commands"
	Sizes            Feature = "sizes"
	ExtraConfig      Feature = "extra-config"
	UnsetExtraConfig Feature = "unset-extra-config"
	SSH              Feature = "ssh"
	IngressAddon     Feature = "ingress"
	IngressImage     Feature = "ingress-image"
	NoCNI            Feature = "no-cni"
	Listing          Feature = "list"
	// SideBySide means that several clusters can run at once.
	SideBySide Feature = "side-by-side"
	// PowerCut means that a node is a container or a virtual machine, which a spec may switch off from within.
	PowerCut Feature = "power-cut"
	// NestedProxyFields means that a kube-proxy option may name a field within a field.
	NestedProxyFields Feature = "nested-proxy-fields"
	// OwnClock means that nodes are virtual machines, whose clocks a spec may set.
	OwnClock Feature = "own-clock"
	// OfflineSwitch means that a cluster can be cut off from the outside, and joined again.
	OfflineSwitch Feature = "offline"
	// WholeMachine means that a node is a machine that exists already, which only one spec can have at a time.
	WholeMachine Feature = "whole-machine"
	// Remote means that the nodes are Sandbox.Machines, and SSHConfigFile that those may be aliases.
	Remote        Feature = "remote"
	SSHConfigFile Feature = "ssh-config-file"
	// DockerDaemon means that nodes are Docker's containers.
	DockerDaemon Feature = "docker-daemon"
	// TestHost is declared by the run, not the tool: a spec may change the host.
	TestHost Feature = "test-host"
)

// Declarable returns the features that a tool may declare.
func Declarable() []Feature {
	return []Feature{
		Restart, MultiNode, NodeCommands, Sizes, ExtraConfig, UnsetExtraConfig, NestedProxyFields, SSH, IngressAddon, IngressImage,
		NoCNI, OwnClock, OfflineSwitch, WholeMachine, Remote, SSHConfigFile, DockerDaemon, Listing, SideBySide, PowerCut,
	}
}

// Info describes a tool on a driver.
type Info struct {
	Version string
	// KubernetesVersion may be left for the first cluster to tell.
	KubernetesVersion string
	Features          []Feature
	// Slowdown, if set, multiplies every time limit of the suites.
	Slowdown int
	// Setup says how the suite's set-up differs from a user's.
	Setup string
	// Withheld says why that set-up keeps a declared feature from working. A spec that gets as far as to depend on it errs.
	Withheld map[Feature]string
}

// State is the tool's own word on a cluster.
type State string

// The states that specs ask about. An adapter may report others.
const (
	Running State = "Running"
	Stopped State = "Stopped"
	Absent  State = "Absent"
)

// Status is what the tool says of the cluster.
type Status struct {
	State State
	// Nodes begins with the control plane.
	Nodes []Node
	// IngressHTTP and IngressHTTPS are HOST:PORT on the host, while ingress is enabled.
	IngressHTTP, IngressHTTPS string
}

// Node is a node by the tool's account. The SSH fields are set if it declares SSH.
type Node struct {
	Name                        string
	SSHAddress, SSHUser, SSHKey string
	// Machine is the address of one of Sandbox.Machines, for a Remote driver.
	Machine string
}
