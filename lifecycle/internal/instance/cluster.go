// Package instance is one opened cluster: its stored state, its driver, and the ways to reach its nodes and its API.
//
// Nodes are identified by number. Node 1 has the cluster's name, and node 2 is NAME-m02.
package instance

import (
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/daemon/forward"
	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Cluster is a stored cluster with its driver.
type Cluster struct {
	Name string
	// Home is the state directory that holds this cluster and others.
	Home  string
	Store store.Cluster
	// State is in memory until Save writes it.
	State    store.State
	Driver   drivers.Driver
	Traits   drivers.Traits
	Limits   Limits
	Progress *progress.Reporter
}

// Limits are the time limits that the user has set for one command.
type Limits struct {
	// Wait, if set, bounds each wait in place of its default.
	Wait time.Duration
	// MaxGrace, if set, shortens the grace period of the pods on a node that stops.
	MaxGrace *time.Duration
}

// Save writes the state to disk.
func (c *Cluster) Save() error { return c.Store.Save(c.State) }

// Machine describes a node to the driver.
func (c *Cluster) Machine(number int) drivers.Machine {
	s := c.State.Spec
	return drivers.Machine{
		Dir: c.Store.DriverDir(s.Driver), Name: spec.NodeName(c.Name, number), Index: number, ControlPlane: s.IsControlPlane(number),
		CPUs: s.CPUs, MemoryMiB: s.MemoryMiB, DiskMiB: s.DiskMiB, Offline: s.Offline, Login: s.Remote.Login(number),
	}
}

// NodeNumber finds a node by its name or by a suffix such as "m02". An empty name means the first node.
func (c *Cluster) NodeNumber(name string) (int, error) {
	var names []string
	for _, number := range c.State.Spec.Nodes {
		full := c.Machine(number).Name
		if name == "" || full == name || full == c.Name+"-"+name {
			return number, nil
		}
		names = append(names, full)
	}
	return 0, fault.New(fault.BadInput, "the cluster %q has no node %q", c.Name, name).
		Advise("Choose from: %s.", strings.Join(names, ", "))
}

// ControlPlanesAmong returns those of the nodes that are control planes, in the same order.
func (c *Cluster) ControlPlanesAmong(numbers []int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return !c.State.Spec.IsControlPlane(number) })
}

// UsesExistingMachines reports whether the nodes are machines of the user's, which the driver does not create.
func (c *Cluster) UsesExistingMachines() bool {
	_, existing := c.Driver.(drivers.Existing)
	return existing
}

// Release is the Kubernetes that the spec asks for.
func (c *Cluster) Release() nodeimage.Release {
	s := c.State.Spec
	return nodeimage.Release{Version: s.KubernetesVersion, Mirror: s.BinaryMirror, Dir: s.Local.Dir, ID: s.Local.ID}
}

// KubeconfigEntry identifies the cluster's context in the user's kubeconfig.
func (c *Cluster) KubeconfigEntry() kubeconfig.Entry {
	return kubeconfig.Entry{Name: c.Name, Dir: c.Store.Dir}
}

// Daemon returns the client of the cluster's process on the host.
func (c *Cluster) Daemon() forward.Client { return forward.Client{Dir: c.Store.Dir} }

// Networking says which parts of the cluster's network drydock provides, given what the user has left out.
type Networking struct{ Pods, Services, DNS bool }

// Networking follows from the spec.
func (c *Cluster) Networking() Networking {
	s := c.State.Spec
	pods, services := s.CNI != spec.CNINone, !s.Options.Skips(spec.PhaseKubeProxy)
	// CoreDNS is a pod behind a Service.
	return Networking{Pods: pods, Services: services, DNS: pods && services && !s.Options.Skips(spec.PhaseCoreDNS)}
}

// Including returns the numbers and one more, sorted and without repeats.
func Including(numbers []int, number int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(numbers), number))))
}

// Without returns the numbers that are not among the others.
func Without(numbers []int, others ...int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(number int) bool { return slices.Contains(others, number) })
}
