package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

const checkOptionsStep = "check options"

// unchecked returns the components that take flags and get other ones than they had.
func unchecked(before, after spec.Options) []spec.Component {
	return slices.DeleteFunc([]spec.Component{spec.APIServer, spec.ControllerManager, spec.Scheduler, spec.Etcd, spec.Kubelet},
		func(c spec.Component) bool {
			return len(after.For(c)) == 0 || slices.Equal(before.For(c), after.For(c))
		})
}

func (c *cluster) checkFlags(ctx context.Context, n *node.Node, s spec.Spec, components []spec.Component) error {
	if err := n.AwaitRuntime(ctx); err != nil {
		return err
	}
	return each(ctx, components, func(ctx context.Context, component spec.Component) error {
		err := kubeadm.CheckFlags(ctx, n, s, component)
		// Only a verdict refuses the change. It may be the very one that mends the node, and can still be undone.
		if reason, _ := fault.Explain(err); err != nil && reason == fault.Failed && ctx.Err() == nil {
			c.Progress.Note("warning: the options of %s could not be checked beforehand: %v", component, err)
			return nil
		}
		return err
	})
}

// checkOptions is for a cluster that has a control plane, and runs before next is saved.
// One that is stopped is booted as it was, and stopped again if it refuses.
func (c *cluster) checkOptions(ctx context.Context, next spec.Spec) error {
	components, machine := unchecked(c.state.Spec.Options, next.Options), c.machine(spec.FirstNode)
	// The node has only the programs of before an upgrade.
	if len(components) == 0 || c.state.Spec.Release() != next.Release() {
		return nil
	}
	if err := c.finishStop(ctx, c.state.Spec.Nodes); err != nil {
		return err
	}
	before, err := c.backend.Inspect(ctx, machine)
	if err != nil || before.State == drivers.Absent {
		return err
	}
	return c.Progress.Step(checkOptionsStep, func() error {
		if err := c.stored.EnsureKeys(machine.Name); err != nil {
			return err
		}
		// As it is stored, so a node that runs is left as it is.
		n, err := c.boot(ctx, spec.FirstNode, imageform.Image{})
		if err != nil {
			return err
		}
		defer n.Close()
		if err = c.checkFlags(ctx, n, next, components); err != nil && before.State == drivers.Stopped {
			return errors.Join(err, c.stopNodes(ctx, []int{spec.FirstNode}))
		}
		return err
	})
}

// checkFirstOptions is for a new cluster, which had no programs to ask until now.
func (r *run) checkFirstOptions(ctx context.Context) error {
	return r.checkFlags(ctx, r.lead(), r.state.Spec, unchecked(nil, r.state.Spec.Options))
}
