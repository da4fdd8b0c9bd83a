package instance

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Connect makes one attempt to log in to a node. It is the only place that joins a node's
// name and address to a connection, so one node's files cannot be written to another.
func (c *Cluster) Connect(ctx context.Context, number int) (*node.Node, error) {
	machine := c.Machine(number)
	status, err := c.Driver.Inspect(ctx, machine)
	switch {
	case err != nil:
		return nil, err
	case status.State == drivers.Unreachable:
		return nil, status.Cause
	case status.State != drivers.Running:
		return nil, c.NotRunning(number)
	}
	conn, err := c.LogIn(ctx, machine)
	if err != nil {
		return nil, err
	}
	return node.New(ctx, node.Identity{
		Emulated: c.Traits.Emulated, SharesKernel: c.Traits.SharesKernel,
		Name: machine.Name, Address: status.Address, ControlPlane: c.State.Spec.IsControlPlane(number),
		Layout: nodeimage.LayoutOf(c.Traits.Image), Slowdown: c.Traits.Slowdown, KeepsHostname: c.UsesExistingMachines(),
	}, conn)
}

// LogIn opens a connection to a machine, as root.
func (c *Cluster) LogIn(ctx context.Context, machine drivers.Machine) (drivers.Conn, error) {
	if existing, ok := c.Driver.(drivers.Existing); ok {
		return existing.Connect(ctx, machine)
	}
	keys, err := c.Store.Keys(machine.Name)
	if err != nil {
		return nil, err
	}
	client, err := sshclient.Connect(ctx, sshclient.Target{
		Name: machine.Name, Key: keys.Client, HostKey: keys.Host.PublicKey(), Slowdown: c.Traits.Slowdown,
		Dial: func(ctx context.Context) (net.Conn, error) { return c.Driver.Dial(ctx, machine, drivers.SSHPort) },
	})
	if err != nil {
		return nil, err
	}
	return client, nil
}

// ConnectUnpaused is Connect for work that a paused node could not do.
func (c *Cluster) ConnectUnpaused(ctx context.Context, number int) (*node.Node, error) {
	n, err := c.Connect(ctx, number)
	if err == nil && n.Paused {
		n.Close()
		return nil, fault.New(fault.NotRunning, "the node %s is paused", n.Name).Advise("Run 'drydock unpause -p %s'.", c.Name)
	}
	return n, err
}

// ConnectAll connects to as many of the nodes as it can. The error is about the others.
func (c *Cluster) ConnectAll(ctx context.Context, numbers []int) (nodes []*node.Node, err error) {
	nodes, errs := make([]*node.Node, len(numbers)), make([]error, len(numbers))
	var group sync.WaitGroup
	for i, number := range numbers {
		group.Go(func() { nodes[i], errs[i] = c.Connect(ctx, number) })
	}
	group.Wait()
	return slices.DeleteFunc(nodes, func(n *node.Node) bool { return n == nil }), errors.Join(errs...)
}

// CloseAll closes the connections of the nodes, any of which may be nil.
func CloseAll(nodes []*node.Node) {
	for _, n := range nodes {
		if n != nil {
			n.Close()
		}
	}
}

// OnEach connects to the nodes and runs fn on all of them at once.
func OnEach(ctx context.Context, numbers []int, connect func(context.Context, int) (*node.Node, error), fn func(context.Context, *node.Node) error) error {
	return parallel.Each(ctx, numbers, func(ctx context.Context, number int) error {
		n, err := connect(ctx, number)
		if err != nil {
			return err
		}
		defer n.Close()
		return fn(ctx, n)
	})
}
