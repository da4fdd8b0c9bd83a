package lifecycle

import (
	"context"
	"slices"
	"time"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/spec"
)

// restart is what it takes to replace a control plane's static pods.
type restart struct {
	pods []kubeadm.StaticPod
	// ofUsedAPI is true if the API server is among them, and has had clients in this boot.
	ofUsedAPI bool
	// backedOff is true if those clients would now wait up to a minute to try again, where new ones try at once.
	backedOff bool
	// settled is false of a kubelet that has yet to hear from the API, which takes two minutes to let go of a pod.
	settled bool
}

// planRestart changes nothing. It names no more than is stale, except where waiting would be slower than restarting.
func planRestart(ctx context.Context, p *plane) (plan restart, err error) {
	if plan.pods, err = kubeadm.StalePods(ctx, p.Node, p.pods); err != nil || plan.pods == nil {
		return plan, err
	}
	proven, err := p.ReadFile(ctx, provenPath)
	if err != nil {
		return plan, err
	}
	apiUp := serves(ctx, p) == nil
	if i := slices.IndexFunc(plan.pods, func(pod kubeadm.StaticPod) bool { return pod.Component == spec.APIServer }); i >= 0 && len(proven) > 0 {
		lately, err := kubeadm.APIRestartedLately(ctx, p.Node)
		if err != nil {
			return plan, err
		}
		if plan.ofUsedAPI, plan.backedOff = true, lately || !apiUp; plan.backedOff {
			plan.pods = slices.Concat(p.clients(), plan.pods[i:])
		}
	}
	plan.settled = len(proven) > 0 && apiUp && !plan.backedOff && p.Healthy(ctx, kubeadm.KubeletHealth) == nil
	return plan, nil
}

// endStalePods makes room for the pods.
func (r *run) endStalePods(ctx context.Context, p *plane) error {
	n := p.Node
	plan, err := planRestart(ctx, p)
	if err != nil || plan.pods == nil {
		return err
	}
	if plan.ofUsedAPI {
		if err := kubeadm.NoteAPIRestart(ctx, n); err != nil {
			return err
		}
	}
	if plan.backedOff {
		r.backedOff.Store(true)
	}
	if !plan.settled {
		if err := kubeadm.StopKubelet(ctx, n); err != nil {
			return err
		}
	}
	uids, err := kubeadm.EndPods(ctx, n, plan.pods)
	if err != nil || !plan.settled {
		return err
	}
	waiter, ended := r.waiter(), time.Now()
	waiter.Timeout, waiter.Explain = r.slowed(10*time.Second), nil
	if waiter.For(ctx, "the old pods", func(ctx context.Context) error { return kubeadm.Forgotten(ctx, n, uids, ended) }) != nil {
		return kubeadm.StopKubelet(ctx, n)
	}
	return nil
}
