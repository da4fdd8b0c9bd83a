package diagnose

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Await waits for something that the node's kubelet must do. It gives up early
// if that kubelet keeps exiting, or if an object of the user's is in the way.
func (c Cluster) Await(ctx context.Context, n *node.Node, what string, probe wait.Probe) error {
	return c.Waiter.For(ctx, what, func(ctx context.Context) error {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		if output := n.KubeletCrashed(ctx); output != "" {
			return c.ComponentFailed("kubelet", n, output)
		}
		return c.Blame(ctx, err)
	})
}

// WithDryRun is for a wait on a write that a controller or a kubelet must make. Once the wait has lasted
// a while, the probe also makes that write as a dry run, since only that shows whether the API refuses it.
func (c Cluster) WithDryRun(probe, dryRun wait.Probe) wait.Probe {
	began := time.Now()
	return func(ctx context.Context) error {
		err := probe(ctx)
		if err == nil || time.Since(began) < time.Duration(c.Slowdown)*5*time.Second {
			return err
		}
		return errors.Join(err, dryRun(ctx))
	}
}

// ComponentFailed is the error for a component that keeps exiting with that output.
func (c Cluster) ComponentFailed(component string, n *node.Node, output string) error {
	return fault.New(fault.ComponentFailed, "%s on %s keeps exiting: %s", component, n.Name, output).
		Advise("If an option is at fault, remove it: drydock start -p %s --unset-extra-config=%s.KEY", c.Name, component)
}

// AwaitKubelet returns when the node's kubelet is healthy.
func (c Cluster) AwaitKubelet(ctx context.Context, n *node.Node) error {
	return c.Await(ctx, n, "the kubelet on "+n.Name, func(ctx context.Context) error { return n.Healthy(ctx, node.KubeletHealth) })
}

// ControlPlane returns the first connected control plane, through which the cluster is configured.
func (c Cluster) ControlPlane() *node.Node {
	return c.Nodes[slices.IndexFunc(c.Nodes, func(n *node.Node) bool { return n.ControlPlane })]
}

// NotReported says why a node does not count as Ready although the API may still say so.
const NotReported = "its kubelet has not reported since the node booted"
