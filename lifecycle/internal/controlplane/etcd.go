package controlplane

import (
	"context"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// joinEtcd makes a control plane a voting member of etcd, unless it is one, and launches it.
// It joins as a learner, so that a failure cannot cost the others their quorum.
func (s Set) joinEtcd(ctx context.Context, p *Node) error {
	members, err := kubeadm.OpenMembers(ctx, s.Nodes[0].Node)
	if err != nil {
		return err
	}
	defer members.Close()
	var votes bool
	// etcd 3.7 refuses a new member for 5 s after the last one has joined.
	if err := s.view.Waiter.For(ctx, "etcd to admit "+p.Name, func(ctx context.Context) (err error) {
		votes, err = members.Admit(ctx, p.Node)
		return err
	}); err != nil {
		return err
	}
	if votes {
		return nil
	}
	if err := s.render(ctx, p); err != nil {
		return err
	}
	if err := s.install(ctx, p.Node, p.pods[:1]); err != nil {
		return err
	}
	if err := s.view.Await(ctx, p.Node, "the etcd of "+p.Name+" to catch up", func(ctx context.Context) error { return members.Promote(ctx, p.Identity) }); err != nil {
		return err
	}
	_, err = s.launch(ctx, p)
	return err
}

// LeaveEtcd removes a control plane from etcd's members. It must come before the node is deleted, while
// the node still counts for the quorum. If the command ends in between, the next start has the node join again.
func LeaveEtcd(ctx context.Context, c *instance.Cluster, number int) error {
	running, err := c.Running(ctx)
	if err != nil {
		return err
	}
	// If no other control plane runs, the error should name the first node.
	other, err := c.ConnectUnpaused(ctx, append(c.ControlPlanesAmong(instance.Without(running, number)), spec.FirstNode)[0])
	if err != nil {
		return err
	}
	defer other.Close()
	machine := c.Machine(number)
	status, err := c.Driver.Inspect(ctx, machine)
	if err != nil {
		return err
	}
	members, err := kubeadm.OpenMembers(ctx, other)
	if err != nil {
		return err
	}
	defer members.Close()
	err = c.WaiterFor(time.Minute).For(ctx, "etcd to let "+machine.Name+" go", func(ctx context.Context) error {
		return members.Remove(ctx, node.Identity{Name: machine.Name, Address: status.Address})
	})
	if reason, _ := fault.Explain(err); reason == fault.Timeout {
		return fault.New(reason, "%w", err).Advise("etcd needs a majority of the control planes to be running, both before and after this change. Run 'drydock start -p %s' first.", c.Name)
	}
	return err
}
