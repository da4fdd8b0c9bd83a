package lifecycle

import (
	"context"
	"slices"
	"time"

	"github.com/drydock/drydock/internal/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

// endStalePods makes room for the pods. It restarts nothing else where that would not be slow.
func (r *run) endStalePods(ctx context.Context, p *plane) error {
	n := p.Node
	stale, err := kubeadm.StalePods(ctx, n, p.pods)
	if err != nil || stale == nil {
		return err
	}
	r.noteChange(true)
	proven, err := n.ReadFile(ctx, provenPath)
	if err != nil {
		return err
	}
	backedOff, apiUp := false, serves(ctx, p) == nil
	if i := slices.IndexFunc(stale, func(pod kubeadm.StaticPod) bool { return pod.Component == spec.APIServer }); i >= 0 && len(proven) > 0 {
		again, err := kubeadm.NoteAPIRestart(ctx, n)
		if err != nil {
			return err
		}
		// Clients that have just backed off would now wait up to a minute. New ones try at once.
		if backedOff = again || !apiUp; backedOff {
			r.backedOff.Store(true)
			stale = slices.Concat(p.clients(), stale[i:])
		}
	}

	// A kubelet that has yet to hear from the API takes two minutes to let go of a pod.
	settled := len(proven) > 0 && apiUp && !backedOff && n.Healthy(ctx, kubeadm.KubeletHealth) == nil
	if !settled {
		if err := kubeadm.StopKubelet(ctx, n); err != nil {
			return err
		}
	}
	uids, err := kubeadm.EndPods(ctx, n, stale)
	if err != nil || !settled {
		return err
	}
	waiter, ended := r.waiter(), time.Now()
	waiter.Timeout, waiter.Explain = r.slowed(10*time.Second), nil
	if waiter.For(ctx, "the old pods", func(ctx context.Context) error { return kubeadm.Forgotten(ctx, n, uids, ended) }) != nil {
		return kubeadm.StopKubelet(ctx, n)
	}
	return nil
}
