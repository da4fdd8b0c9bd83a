// Package spec is what a user asks of a cluster, and the rules for changing it.
package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
)

// Spec is a cluster as it is meant to be. It holds nothing that was observed.
type Spec struct {
	Driver            string `json:"driver"`
	KubernetesVersion string `json:"kubernetesVersion"`
	NoKubernetes      bool   `json:"noKubernetes"`
	CNI               CNI    `json:"cni"`
	// Sizes are for each node. A DiskMiB of 0 is the driver's default.
	CPUs      int  `json:"cpus"`
	MemoryMiB int  `json:"memoryMiB"`
	DiskMiB   int  `json:"diskMiB"`
	Offline   bool `json:"offline"`
	// Nodes holds each node's number, in order, beginning with FirstNode.
	Nodes   []int   `json:"nodes"`
	Options Options `json:"options"`
	Addons  []Addon `json:"addons"`
	Remote  Remote  `json:"remote,omitzero"`
	// MoreControlPlanes holds the numbers of the control planes beside the first node, in order.
	MoreControlPlanes []int `json:"moreControlPlanes,omitempty"`
	// BinaryMirror stands in for the official downloads, and Local for any download.
	BinaryMirror string          `json:"binaryMirror,omitempty"`
	Local        LocalBuild      `json:"local,omitzero"`
	Ports        []Port          `json:"ports,omitempty"`
	Mounts       []drivers.Mount `json:"mounts,omitempty"`
	Files        []File          `json:"files,omitempty"`
	Mirrors      []Mirror        `json:"mirrors,omitempty"`
	// RegistryCA holds, as PEM, the authorities that are trusted for registries beside the system's.
	RegistryCA string `json:"registryCA,omitempty"`
}

// CNI says who supplies the pod network.
type CNI string

// The pod networks.
const (
	CNIAuto CNI = "auto"
	CNINone CNI = "none"
)

// FirstNode is the number of the first node, which is always a control plane.
const FirstNode = 1

// Limits on what a spec may ask for.
const (
	MaxNameLength = 50
	MaxNodes      = 32
	MaxCPUs       = 1024
	MinMemoryMiB  = 1024
	MinDiskMiB    = 4096
	MaxSizeMiB    = 64 << 20
)

// Default returns the spec of a new cluster before any flag is applied.
func Default(driver, kubernetesVersion string) Spec {
	return Spec{
		Driver: driver, KubernetesVersion: kubernetesVersion, CNI: CNIAuto,
		CPUs: 2, MemoryMiB: 4096, Nodes: []int{FirstNode},
	}
}

// Clone returns a spec that shares nothing with s.
func (s Spec) Clone() Spec {
	s.Nodes, s.Options, s.Addons = slices.Clone(s.Nodes), slices.Clone(s.Options), slices.Clone(s.Addons)
	s.MoreControlPlanes, s.Ports, s.Mounts = slices.Clone(s.MoreControlPlanes), slices.Clone(s.Ports), slices.Clone(s.Mounts)
	s.Files, s.Mirrors = slices.Clone(s.Files), slices.Clone(s.Mirrors)
	s.Remote.Addresses = maps.Clone(s.Remote.Addresses)
	return s
}

// NodeName returns NAME, NAME-m02, NAME-m03 and so on.
func NodeName(cluster string, number int) string {
	if number == FirstNode {
		return cluster
	}
	return fmt.Sprintf("%s-m%02d", cluster, number)
}

// CheckName refuses a name that could not be a host name, a directory and a context.
func CheckName(name string) error {
	switch {
	case !regexp.MustCompile(`^[a-z]([a-z0-9-]*[a-z0-9])?$`).MatchString(name), len(name) > MaxNameLength:
		return fault.New(fault.BadInput, "%q is not a valid cluster name", name).
			Advise("Use up to %d lower-case letters, digits and dashes; begin with a letter and do not end with a dash.", MaxNameLength)
	case regexp.MustCompile(`-m\d\d$`).MatchString(name), name == "localhost":
		return fault.New(fault.BadInput, "%q cannot name a cluster, since it could be the name of another machine", name).
			Advise("Choose a name that is not localhost and does not end like -m02.")
	}
	return nil
}
