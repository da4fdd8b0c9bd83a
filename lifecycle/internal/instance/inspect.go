package instance

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Inspection is what the driver says of nodes, by their numbers.
type Inspection map[int]drivers.Status

// Inspect asks about the nodes in parallel, so that one that does not answer delays no other.
func (c *Cluster) Inspect(ctx context.Context, numbers []int) (Inspection, error) {
	var mu sync.Mutex
	found := Inspection{}
	return found, parallel.Each(ctx, numbers, func(ctx context.Context, number int) error {
		status, err := c.Driver.Inspect(ctx, c.Machine(number))
		mu.Lock()
		defer mu.Unlock()
		found[number] = status
		return err
	})
}

// Running returns the sorted numbers of the nodes that are powered on.
func (found Inspection) Running() (numbers []int) {
	for _, number := range slices.Sorted(maps.Keys(found)) {
		if found[number].State == drivers.Running {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Addresses returns those that the driver knows, of running and stopped nodes, in the order of the nodes.
func (found Inspection) Addresses() (list []netip.Addr) {
	for _, number := range slices.Sorted(maps.Keys(found)) {
		if address := found[number].Address; address.IsValid() {
			list = append(list, address.Addr())
		}
	}
	return list
}

// Running returns the sorted numbers of the cluster's nodes that are powered on.
func (c *Cluster) Running(ctx context.Context) ([]int, error) {
	found, err := c.Inspect(ctx, c.State.Spec.Nodes)
	if err != nil {
		return nil, err
	}
	return found.Running(), nil
}

// RunningWithControlPlane is Running, but fails unless a control plane is among them.
func (c *Cluster) RunningWithControlPlane(ctx context.Context) ([]int, error) {
	found, err := c.Inspect(ctx, c.State.Spec.Nodes)
	if err == nil && len(c.ControlPlanesAmong(found.Running())) == 0 {
		err = c.CheckFirstRuns(found)
	}
	return found.Running(), err
}

// CheckFirstRuns fails unless the first node runs. It tells a stopped node from one that cannot be reached.
func (c *Cluster) CheckFirstRuns(found Inspection) error {
	switch first := found[spec.FirstNode]; first.State {
	case drivers.Running:
		return nil
	case drivers.Unreachable:
		if reason, _ := fault.Explain(first.Cause); reason != fault.Failed {
			return first.Cause
		}
		return fault.New(fault.NodeUnreachable, "cannot reach the node %s: %w", c.Name, first.Cause).
			Advise("Check that its machine is on and reachable, then run the command again.")
	default:
		return c.NotRunning(spec.FirstNode)
	}
}

// NotRunning is the error for a command that needs the node.
func (c *Cluster) NotRunning(number int) error {
	return fault.New(fault.NotRunning, "the node %s is not running", c.Machine(number).Name).
		Advise("Run 'drydock start -p %s'.", c.Name)
}

// CheckQuorum fails if too few control planes are among the nodes for etcd to answer.
func (c *Cluster) CheckQuorum(running []int) error {
	planes := c.State.Spec.ControlPlanes()
	up := len(slices.DeleteFunc(slices.Clone(planes), func(number int) bool { return !slices.Contains(running, number) }))
	if c.State.Spec.HA() && 2*up <= len(planes) {
		return fault.New(fault.NotRunning, "%d of the %d control planes must run, and only %d would", len(planes)/2+1, len(planes), up).
			Advise("Run 'drydock start -p %s'.", c.Name)
	}
	return nil
}

// CheckRanges refuses pod and Service ranges that overlap the nodes' network. An unset network passes.
func (c *Cluster) CheckRanges(nodes netip.Prefix) error {
	options := c.State.Spec.Options
	// A network of the user's may be wide, and only the node's own address must stay reachable.
	if c.UsesExistingMachines() {
		nodes = netip.PrefixFrom(nodes.Addr(), 32)
	}
	if options.PodRange().Overlaps(nodes) || options.ServiceRange().Overlaps(nodes) {
		return fault.New(fault.BadInput, "the pod range %s or the Service range %s overlaps the nodes' network %s",
			options.PodRange(), options.ServiceRange(), nodes.Masked()).
			Advise("Choose another kubeadm.pod-network-cidr or kubeadm.service-cidr.")
	}
	return nil
}
