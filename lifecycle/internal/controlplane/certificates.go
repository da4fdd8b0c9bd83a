package lifecycle

import (
	"cmp"
	"context"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

func (r *run) issueCertificates(ctx context.Context) (err error) {
	s, first := r.state.Spec, r.lead()
	// Some drivers know the nodes' network only once they run.
	if err := r.checkRanges(first.Address); err != nil {
		return err
	}
	if r.plan, err = kubeadm.NewPlan(s, r.stored.Name, first.Identity, hostAddress(ctx, first.Address.Addr(), r.traits.Hides)); err != nil {
		return err
	}
	for _, n := range r.nodes {
		if n.ControlPlane {
			r.planes = append(r.planes, &plane{Node: n})
		}
	}
	if err := r.prepare(ctx, r.planes[0], kubeadm.PKI{}); err != nil {
		return err
	}
	pki := r.planes[0].pki
	if err := each(ctx, r.planes[1:], func(ctx context.Context, p *plane) error { return r.prepare(ctx, p, pki) }); err != nil {
		return err
	}
	planes, err := r.inspect(ctx, s.ControlPlanes())
	if err != nil {
		return err
	}
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if !n.ControlPlane {
			if err := pki.IssueCredentials(ctx, first, n); err != nil {
				return err
			}
		}
		return cmp.Or(kubeadm.SyncEndpoint(ctx, n, planes.addresses()), pki.EnsureKubeletKeys(ctx, n))
	})
}

func (r *run) prepare(ctx context.Context, p *plane, first kubeadm.PKI) (err error) {
	if p.pki, err = kubeadm.Prepare(ctx, r.plan, p.Node, first); p.pki.Renewed {
		r.Progress.Note("renewed the certificates on %s that were expiring, damaged or for another address", p.Name)
	}
	return err
}
