package lifecycle

import (
	"cmp"
	"context"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// joinEtcd launches a control plane that has no vote, once it has one.
func (r *run) joinEtcd(ctx context.Context, p *plane) error {
	members, err := kubeadm.OpenMembers(ctx, r.lead())
	if err != nil {
		return err
	}
	defer members.Close()
	var votes bool
	// etcd refuses for 5 s after the last one has joined.
	if err := r.waiter().For(ctx, "etcd to admit "+p.Name, func(ctx context.Context) (err error) {
		votes, err = members.Admit(ctx, p.Node)
		return err
	}); err != nil {
		return err
	}
	if votes {
		return nil
	}
	if err := r.render(ctx, p); err != nil {
		return err
	}
	if err := cmp.Or(r.install(ctx, p.Node, p.pods[:1]), r.syncKubelet(ctx, p.Node)); err != nil {
		return err
	}
	if err := r.await(ctx, p.Node, "the etcd of "+p.Name+" to catch up", func(ctx context.Context) error { return members.Promote(ctx, p.Identity) }); err != nil {
		return err
	}
	return r.launch(ctx, p)
}

// leaveEtcd comes before a control plane is deleted, while it still counts for the quorum.
// If the command ends in between, the next start has the node join again.
func (c *cluster) leaveEtcd(ctx context.Context, number int) error {
	running, err := c.running(ctx)
	if err != nil {
		return err
	}
	// If no other runs, the first is the one to ask for.
	first, err := c.awake(ctx, append(c.controlPlanesAmong(without(running, number)), spec.FirstNode)[0])
	if err != nil {
		return err
	}
	defer first.Close()
	machine := c.machine(number)
	status, err := c.backend.Inspect(ctx, machine)
	if err != nil {
		return err
	}
	members, err := kubeadm.OpenMembers(ctx, first)
	if err != nil {
		return err
	}
	defer members.Close()
	err = c.waiterFor(time.Minute).For(ctx, "etcd to let "+machine.Name+" go", func(ctx context.Context) error {
		return members.Remove(ctx, node.Identity{Name: machine.Name, Address: status.Address})
	})
	if reason, _ := fault.Explain(err); reason == fault.Timeout {
		return fault.New(reason, "%w", err).Advise("Most control planes must run, with it and without. Run 'drydock start -p %s' first.", c.stored.Name)
	}
	return err
}
