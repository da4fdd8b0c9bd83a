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
	r.nodes = make([]*node.Node, len(r.goal.nodes))
	return each(ctx, r.goal.nodes, func(ctx context.Context, number int) (err error) {
		r.nodes[slices.Index(r.goal.nodes, number)], err = r.boot(ctx, number)
		return err
	})
}

// deleteRetired removes the machines of deleted nodes.
func (c *cluster) deleteRetired(ctx context.Context) error {
	err := each(ctx, c.state.Retired, func(ctx context.Context, number int) error {
		machine := c.machine(number)
		// Stopped first, so that its pods end in good order.
		if err := c.backend.Stop(ctx, machine); err != nil {
			return err
		}
		return errors.Join(c.backend.Delete(ctx, machine), c.stored.ForgetKeys(machine.Name))
	})
	if err != nil || !c.state.Spec.NoKubernetes || c.state.Retired == nil {
		return err
	}
	c.state.Retired = nil // There is no API that has to forget them.
	return c.save()
}
