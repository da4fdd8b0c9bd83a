package lifecycle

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
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// connect makes one attempt to log in to a node. It is the only place where a
// name, an address and a connection are put together.
func (c *cluster) connect(ctx context.Context, number int) (*node.Node, error) {
	machine := c.machine(number)
	status, err := c.backend.Inspect(ctx, machine)
	switch {
	case err != nil:
		return nil, err
	case status.State == drivers.Unreachable:
		return nil, status.Cause
	case status.State != drivers.Running:
		return nil, c.notRunning(number)
	}
	conn, err := c.logIn(ctx, machine)
	if err != nil {
		return nil, err
	}
	return node.New(ctx, node.Identity{
		Emulated: c.traits.Emulated,
		Name:     machine.Name, Address: status.Address, ControlPlane: c.state.Spec.IsControlPlane(number),
		Layout: nodeimage.LayoutOf(c.traits.Image), Slowdown: c.traits.Slowdown, OwnName: usesExisting(c.backend),
	}, conn)
}

func (c *cluster) logIn(ctx context.Context, machine drivers.Machine) (drivers.Conn, error) {
	if brought, ok := c.backend.(drivers.Existing); ok {
		return brought.Connect(ctx, machine)
	}
	keys, err := c.stored.Keys(machine.Name)
	if err != nil {
		return nil, err
	}
	client, err := sshclient.Connect(ctx, sshclient.Target{
		Name: machine.Name, Key: keys.Client, HostKey: keys.Host.PublicKey(), Slowdown: c.traits.Slowdown,
		Dial: func(ctx context.Context) (net.Conn, error) { return c.backend.Dial(ctx, machine, drivers.SSHPort) },
	})
	if err != nil {
		return nil, err
	}
	return client, nil
}

// awake is connect for work that a paused node could not do.
func (c *cluster) awake(ctx context.Context, number int) (*node.Node, error) {
	n, err := c.connect(ctx, number)
	if err == nil && n.Paused {
		n.Close()
		return nil, fault.New(fault.NotRunning, "the node %s is paused", n.Name).Advise("Run 'drydock unpause -p %s'.", c.stored.Name)
	}
	return n, err
}

// connectAll connects to as many of the nodes as it can, and says why not to the others.
func (c *cluster) connectAll(ctx context.Context, numbers []int) (nodes []*node.Node, err error) {
	nodes, errs := make([]*node.Node, len(numbers)), make([]error, len(numbers))
	var group sync.WaitGroup
	for i, number := range numbers {
		group.Go(func() { nodes[i], errs[i] = c.connect(ctx, number) })
	}
	group.Wait()
	return slices.DeleteFunc(nodes, func(n *node.Node) bool { return n == nil }), errors.Join(errs...)
}

func closeAll(nodes []*node.Node) {
	for _, n := range nodes {
		if n != nil {
			n.Close()
		}
	}
}

// onEach runs fn on the nodes at once.
func onEach(ctx context.Context, numbers []int, connect func(context.Context, int) (*node.Node, error), fn func(context.Context, *node.Node) error) error {
	return each(ctx, numbers, func(ctx context.Context, number int) error {
		n, err := connect(ctx, number)
		if err != nil {
			return err
		}
		defer n.Close()
		return fn(ctx, n)
	})
}
