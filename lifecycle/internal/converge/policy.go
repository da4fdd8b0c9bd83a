package converge

import (
	"context"
	"sync"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/netpolicy"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// installPolicyAgent must come before the pod network refers to the agent, because no pod can start without it from then on.
func installPolicyAgent(ctx context.Context, nodes []*node.Node, pki kubeadm.PKI, builder nodeimage.Builder) error {
	build := sync.OnceValues(func() (string, error) {
		file, err := builder.PolicyAgent(ctx)
		if reason, advice := fault.Explain(err); err != nil && ctx.Err() == nil {
			return "", fault.New(reason, "%w", err).
				Advise("%s\nYou can also import this release's bundle, or do without NetworkPolicy: --network-policy=false", advice)
		}
		return file, err
	})
	return parallel.Each(ctx, nodes, func(ctx context.Context, n *node.Node) error { return netpolicy.Install(ctx, n, pki, build) })
}

// syncPolicies returns when every node enforces the cluster's policies or, if the spec says so, none does.
func syncPolicies(ctx context.Context, s spec.Spec, view diagnose.Cluster) error {
	if s.EnforcesNetworkPolicy() {
		return parallel.Each(ctx, view.Nodes, func(ctx context.Context, n *node.Node) error {
			return view.Await(ctx, n, "the NetworkPolicy agent on "+n.Name, func(ctx context.Context) error { return netpolicy.Sync(ctx, n) })
		})
	}
	if err := parallel.Each(ctx, view.Nodes, netpolicy.Remove); err != nil {
		return err
	}
	return netpolicy.Revoke(ctx, view.API)
}
