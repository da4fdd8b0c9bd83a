package lifecycle

import (
	"context"
	"fmt"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

func (r *run) issueCertificates(ctx context.Context) (err error) {
	if err := r.checkAddresses(); err != nil {
		return err
	}
	if r.plan, err = kubeadm.NewPlan(r.state.Spec, r.controlPlane().Identity); err != nil {
		return err
	}
	if r.pki, err = kubeadm.Prepare(ctx, r.state.Spec, r.plan, r.controlPlane()); err != nil {
		return err
	}
	if r.pki.Renewed {
		r.Progress.Note("renewed the certificates that were expiring, damaged or for another address")
	}
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if !n.ControlPlane {
			if err := r.pki.IssueCredentials(ctx, r.controlPlane(), n); err != nil {
				return err
			}
		}
		return r.pki.DropUnfitKubeletKeys(ctx, n)
	})
}

func (r *run) startControlPlane(ctx context.Context) error {
	n := r.controlPlane()
	pods, err := kubeadm.RenderStaticPods(ctx, r.state.Spec, r.pki, n)
	if err != nil {
		return err
	}
	if err := r.endStalePods(ctx, pods); err != nil {
		return err
	}
	// A scheduler that starts before the API server has made its roles is
	// refused, and backs off for seconds. So it is added last.
	early, late := pods[:len(pods)-1], pods[len(pods)-1:]
	if r.traits.Slowdown >= starvedSlowdown {
		early, late = pods[:2], pods[2:]
		if err := r.makeWay(ctx, early[1], late); err != nil {
			return err
		}
	}
	if err := r.install(ctx, early); err != nil {
		return err
	}
	if err := r.syncKubelet(ctx, n); err != nil {
		return err
	}
	if err := r.awaitStaticPods(ctx, early); err != nil {
		return err
	}
	if err := r.install(ctx, late); err != nil {
		return err
	}
	return r.awaitStaticPods(ctx, late)
}

// starvedSlowdown is where the API server takes longer to start than its clients will wait.
const starvedSlowdown = 5

// makeWay gives an API server that has yet to start the CPU of those who wait for it.
func (r *run) makeWay(ctx context.Context, apiServer kubeadm.StaticPod, clients []kubeadm.StaticPod) error {
	n := r.controlPlane()
	// If the runtime is not up yet, nothing runs.
	if container, _ := n.Container(ctx, node.WithAnnotation(kubeadm.RevisionKey, apiServer.Revision)); container.Running {
		return nil
	}
	// The controller manager would give up after 10 s, and be started again and again.
	if err := each(ctx, clients, func(ctx context.Context, pod kubeadm.StaticPod) error { return pod.Withdraw(ctx, n) }); err != nil {
		return err
	}
	// The kubelet's loops, and the log of their failures, would take half of the CPU.
	_, err := n.Run(ctx, "systemctl", "set-property", "--runtime", "system.slice", "CPUWeight=20")
	return err
}

func (r *run) install(ctx context.Context, pods []kubeadm.StaticPod) error {
	for _, pod := range pods {
		added, err := pod.Install(ctx, r.controlPlane())
		if err != nil {
			return err
		}
		r.noteChange(added)
	}
	return nil
}

// awaitStaticPods goes in order, so that a failure is blamed on the first that fails.
func (r *run) awaitStaticPods(ctx context.Context, pods []kubeadm.StaticPod) error {
	for _, pod := range pods {
		if err := r.awaitStaticPod(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

// awaitStaticPod returns when the pod of this very revision runs and is healthy.
func (r *run) awaitStaticPod(ctx context.Context, pod kubeadm.StaticPod) error {
	n := r.controlPlane()
	exits := map[string]bool{}
	return r.await(ctx, n, string(pod.Component), func(ctx context.Context) error {
		container, err := n.Container(ctx, node.WithAnnotation(kubeadm.RevisionKey, pod.Revision))
		if err != nil {
			return err
		}
		if words := n.Crashed(ctx, container); words != "" {
			return r.componentFailed(string(pod.Component), n, words)
		}
		if container.Failed() {
			// Some give up only after a while. A slow node is allowed more tries.
			if exits[container.ID] = true; len(exits) > r.traits.Slowdown && r.onTrial(pod.Component) {
				return r.componentFailed(string(pod.Component), n, n.LastWords(ctx, container))
			}
		}
		if container.Exited {
			return fmt.Errorf("it exited with status %d after %s", container.ExitCode, container.Ran)
		}
		if !container.Running {
			return fmt.Errorf("the kubelet on %s has not started it yet", n.Name)
		}
		return n.Healthy(ctx, pod.Health)
	})
}

func (r *run) syncKubelet(ctx context.Context, n *node.Node) error {
	restarted, err := kubeadm.SyncKubelet(ctx, r.state.Spec, n)
	if err != nil {
		return err
	}
	r.noteChange(restarted)
	return r.await(ctx, n, "the kubelet on "+n.Name, func(ctx context.Context) error { return n.Healthy(ctx, kubeadm.KubeletHealth) })
}
