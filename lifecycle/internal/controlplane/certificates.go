package controlplane

import (
	"context"

	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Render returns the kubeadm configuration for the cluster's spec. Any connected node will do.
func Render(ctx context.Context, c *instance.Cluster, n *node.Node) (kubeadm.Plan, error) {
	return kubeadm.NewPlan(c.State.Spec, c.Name, n.Identity, hostAddress(ctx, n.Address.Addr(), c.Traits.ShadowedRange))
}

// Prepare gives every node valid certificates and the addresses of the API servers, and
// the control planes kubeadm's configuration. It returns the control planes, ready to start.
func Prepare(ctx context.Context, c *instance.Cluster, nodes []*node.Node) (set Set, err error) {
	set = Set{spec: c.State.Spec, view: c.View(nodes, nil), onTrial: c.OnTrial}
	for _, n := range nodes {
		if n.ControlPlane {
			set.Nodes = append(set.Nodes, &Node{Node: n})
		}
	}
	first := set.Nodes[0]
	// Some drivers know the nodes' network only once they run.
	if err := c.CheckRanges(first.Address); err != nil {
		return set, err
	}
	if set.Plan, err = Render(ctx, c, first.Node); err != nil {
		return set, err
	}
	// The first control plane has the CAs, or makes them. The others get copies.
	prepare := func(ctx context.Context, p *Node) (err error) {
		if p.PKI, err = kubeadm.Prepare(ctx, set.Plan, p.Node, first.PKI); p.PKI.Renewed {
			c.Progress.Note("renewed the certificates on %s that were expiring, damaged or for another address", p.Name)
		}
		return err
	}
	if err := prepare(ctx, first); err != nil {
		return set, err
	}
	if err := parallel.Each(ctx, set.Nodes[1:], prepare); err != nil {
		return set, err
	}
	all, err := c.Inspect(ctx, c.State.Spec.ControlPlanes())
	if err != nil {
		return set, err
	}
	return set, parallel.Each(ctx, nodes, func(ctx context.Context, n *node.Node) error {
		if !n.ControlPlane {
			if err := first.PKI.IssueCredentials(ctx, first.Node, n); err != nil {
				return err
			}
		}
		if err := kubeadm.SyncEndpoint(ctx, n, all.Addresses()); err != nil {
			return err
		}
		return first.PKI.EnsureKubeletKeys(ctx, n)
	})
}
