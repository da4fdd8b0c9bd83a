package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// plane is a control plane on its way up.
type plane struct {
	*node.Node
	pki kubeadm.PKI
	// pods are those of kubeadm.ControlPlanePods.
	pods []kubeadm.StaticPod
}

// servers are etcd and the API server, and clients the others.
func (p *plane) servers() []kubeadm.StaticPod { return p.pods[:2] }
func (p *plane) clients() []kubeadm.StaticPod { return p.pods[2:] }

func (p *plane) apiServer() kubeadm.StaticPod { return p.pods[1] }

// startControlPlanes starts those that belong to etcd, and then adds the others to it one by one.
func (r *run) startControlPlanes(ctx context.Context) error {
	first, others := r.planes[0], r.planes[1:]
	members := []*plane{first}
	for _, p := range others {
		if joined, err := kubeadm.HasJoined(ctx, p.Node); err != nil {
			return err
		} else if joined {
			members = append(members, p)
		}
	}
	if err := each(ctx, members, r.render); err != nil {
		return err
	}
	// While all serve, a change takes down one at a time. Otherwise they may need each other to start.
	turns := [][]*plane{members}
	if len(members) > 1 && each(ctx, members, serves) == nil {
		turns = slices.Collect(slices.Chunk(members, 1))
	}
	for _, turn := range turns {
		if err := each(ctx, turn, r.launch); err != nil {
			return err
		}
		if err := r.finish(ctx, turn[0]); err != nil {
			return err
		}
	}
	for _, p := range others {
		if err := r.joinEtcd(ctx, p); err != nil {
			return err
		}
	}
	return each(ctx, others, r.finish)
}

func serves(ctx context.Context, p *plane) error { return p.Healthy(ctx, p.apiServer().Health) }

func (r *run) render(ctx context.Context, p *plane) (err error) {
	p.pods, err = kubeadm.RenderStaticPods(ctx, r.state.Spec, p.pki, p.Node)
	return err
}

// split says which pods wait for the API server: on an emulated node, those that would take its CPU.
func (p *plane) split() (early, late []kubeadm.StaticPod) {
	if p.Emulated {
		return p.servers(), p.clients()
	}
	return p.pods, nil
}

// launch does not wait for the pods, which may need another control plane's etcd.
func (r *run) launch(ctx context.Context, p *plane) error {
	if err := r.endStalePods(ctx, p); err != nil {
		return err
	}
	early, late := p.split()
	if p.Emulated {
		if err := r.makeWay(ctx, p.Node, p.apiServer(), late); err != nil {
			return err
		}
	}
	if err := r.install(ctx, p.Node, early); err != nil {
		return err
	}
	return r.syncKubelet(ctx, p.Node)
}

// finish returns when the API server of a launched control plane serves, and its clients are on their way.
func (r *run) finish(ctx context.Context, p *plane) error {
	_, late := p.split()
	if err := r.awaitStaticPods(ctx, p.Node, p.servers()); err != nil {
		return err
	}
	// Alone and with CPU to spare, they start while the cluster is configured.
	if err := r.install(ctx, p.Node, late); err != nil || (len(r.planes) == 1 && late == nil) {
		return err
	}
	return r.awaitStaticPods(ctx, p.Node, p.clients())
}

func (r *run) awaitControllers(ctx context.Context) error {
	return each(ctx, r.planes, func(ctx context.Context, p *plane) error { return r.awaitStaticPods(ctx, p.Node, p.clients()) })
}

// makeWay gives an API server that has yet to start the CPU of those who wait for it.
func (r *run) makeWay(ctx context.Context, n *node.Node, apiServer kubeadm.StaticPod, clients []kubeadm.StaticPod) error {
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

func (r *run) install(ctx context.Context, n *node.Node, pods []kubeadm.StaticPod) error {
	for _, pod := range pods {
		if _, err := pod.Install(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// awaitStaticPods goes in order, so that a failure is blamed on the first that fails.
func (r *run) awaitStaticPods(ctx context.Context, n *node.Node, pods []kubeadm.StaticPod) error {
	for _, pod := range pods {
		if err := r.awaitStaticPod(ctx, n, pod); err != nil {
			return err
		}
	}
	return nil
}

// awaitStaticPod returns when the pod of this very revision runs and is healthy.
func (r *run) awaitStaticPod(ctx context.Context, n *node.Node, pod kubeadm.StaticPod) error {
	exits := map[string]bool{}
	return r.await(ctx, n, string(pod.Component)+" on "+n.Name, func(ctx context.Context) error {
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
	if err := kubeadm.SyncKubelet(ctx, r.state.Spec, n, r.reservations[slices.Index(r.nodes, n)].present); err != nil {
		return err
	}
	return r.await(ctx, n, "the kubelet on "+n.Name, func(ctx context.Context) error { return n.Healthy(ctx, kubeadm.KubeletHealth) })
}
