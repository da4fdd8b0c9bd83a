package controlplane

import (
	"context"
	"slices"
	"time"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// restart is what it takes to replace a control plane's static pods.
type restart struct {
	pods []kubeadm.StaticPod
	// interruptsAPI is true if the API server is among the pods, and has had clients in this boot.
	interruptsAPI bool
	// clientsBackedOff is true if client-go's backoff in those clients would now take longer than their restart.
	clientsBackedOff bool
	// kubeletStays is false for a kubelet that has yet to hear from the API. In Kubernetes 1.37, it takes two minutes to let go of a static pod.
	kubeletStays bool
}

// planRestart finds the pods that differ from their rendered manifests. It changes nothing.
func planRestart(ctx context.Context, p *Node) (plan restart, err error) {
	if plan.pods, err = kubeadm.StalePods(ctx, p.Node, p.pods); err != nil || plan.pods == nil {
		return plan, err
	}
	usable, err := p.ReadFile(ctx, node.UsableMarker)
	if err != nil {
		return plan, err
	}
	apiUp := p.serves(ctx) == nil
	if i := slices.IndexFunc(plan.pods, func(pod kubeadm.StaticPod) bool { return pod.Component == spec.APIServer }); i >= 0 && len(usable) > 0 {
		lately, err := kubeadm.APIRestartedLately(ctx, p.Node)
		if err != nil {
			return plan, err
		}
		if plan.interruptsAPI, plan.clientsBackedOff = true, lately || !apiUp; plan.clientsBackedOff {
			plan.pods = slices.Concat(p.clients(), plan.pods[i:])
		}
	}
	plan.kubeletStays = len(usable) > 0 && apiUp && !plan.clientsBackedOff && p.Healthy(ctx, node.KubeletHealth) == nil
	return plan, nil
}

// stopStalePods removes the pods that are about to be replaced. Left to itself, a kubelet of Kubernetes 1.37 waits out the old
// API server's grace period and then starts the new pod 10 s late: a changed flag takes 48 s instead of 7.6 s.
func (s Set) stopStalePods(ctx context.Context, p *Node) (clientsBackedOff bool, err error) {
	plan, err := planRestart(ctx, p)
	if err != nil || plan.pods == nil {
		return false, err
	}
	if plan.interruptsAPI {
		if err := kubeadm.NoteAPIRestart(ctx, p.Node); err != nil {
			return false, err
		}
	}
	if !plan.kubeletStays {
		if err := kubeadm.StopKubelet(ctx, p.Node); err != nil {
			return false, err
		}
	}
	uids, err := kubeadm.StopPods(ctx, p.Node, plan.pods)
	if err != nil || !plan.kubeletStays {
		return plan.clientsBackedOff, err
	}
	waiter, stopped := s.view.Waiter, time.Now()
	waiter.Timeout, waiter.Explain = time.Duration(p.Slowdown)*10*time.Second, nil
	if waiter.For(ctx, "the old pods", func(ctx context.Context) error { return kubeadm.KubeletForgot(ctx, p.Node, uids, stopped) }) != nil {
		return false, kubeadm.StopKubelet(ctx, p.Node)
	}
	return false, nil
}

// WouldRestart returns the components that Start would restart on a control plane under the plan. It changes nothing.
func WouldRestart(ctx context.Context, plan kubeadm.Plan, n *node.Node) (components []spec.Component, err error) {
	pods, renewsKubelet, err := kubeadm.PreviewStaticPods(ctx, plan, n)
	if err != nil {
		return nil, err
	}
	planned, err := planRestart(ctx, &Node{Node: n, pods: pods})
	for _, pod := range planned.pods {
		components = append(components, pod.Component)
	}
	if renewsKubelet || (planned.pods != nil && !planned.kubeletStays) {
		components = append(components, spec.Kubelet)
	}
	return components, err
}
