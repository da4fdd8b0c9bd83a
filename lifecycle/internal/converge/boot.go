package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// findImage builds the node image only for a cluster that has no machine yet.
func (r *run) findImage(ctx context.Context) (err error) {
	for _, number := range r.state.Spec.Nodes {
		if status, err := r.backend.Inspect(ctx, r.machine(number)); err != nil || status.State != drivers.Absent {
			return err
		}
	}
	r.image, err = r.Images.Node(ctx, r.traits.Image)
	return err
}

func (r *run) bootNodes(ctx context.Context) error {
	if err := r.deleteRetired(ctx); err != nil {
		return err
	}
	for _, number := range r.goal.nodes {
		if err := r.stored.EnsureKeys(r.machine(number).Name); err != nil {
			return err
		}
	}
	if err := r.finishStop(ctx, r.goal.nodes); err != nil {
		return err
	}
	r.nodes, r.reservations = make([]*node.Node, len(r.goal.nodes)), make([]reservation, len(r.goal.nodes))
	if err := each(ctx, r.goal.nodes, func(ctx context.Context, number int) error {
		i := slices.Index(r.goal.nodes, number)
		n, err := r.boot(ctx, number, r.image)
		if r.nodes[i] = n; err != nil || r.state.Spec.NoKubernetes {
			return err
		}
		if err := r.waiter().For(ctx, "the work that a killed command left on "+n.Name, n.Idle); err != nil {
			return err
		}
		if r.reservations[i], err = r.reserve(ctx, n); err != nil {
			return err
		}
		return checkNodeSpace(ctx, n)
	}); err != nil {
		return err
	}
	r.traits.Emulated = r.nodes[0].Emulated
	return nil
}

// deleteRetired removes the machines of deleted nodes.
func (c *cluster) deleteRetired(ctx context.Context) error {
	return each(ctx, c.state.Retired, func(ctx context.Context, number int) error {
		machine := c.machine(number)
		// This also clears the mark of an unfinished stop, which a later node of this name must not find.
		if err := c.stopMachine(ctx, machine); err != nil {
			return err
		}
		return errors.Join(c.backend.Delete(ctx, machine), c.stored.ForgetKeys(machine.Name))
	})
}
