// Package controlplane gives the control planes their certificates, runs their static pods, and keeps etcd's members in step with them.
package controlplane

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Node is a connected node that is a control plane.
type Node struct {
	*node.Node
	PKI kubeadm.PKI
	// pods are in the order of kubeadm.ControlPlanePods.
	pods []kubeadm.StaticPod
}

// servers are etcd and the API server. clients are the controller manager and the scheduler.
func (p *Node) servers() []kubeadm.StaticPod { return p.pods[:2] }
func (p *Node) clients() []kubeadm.StaticPod { return p.pods[2:] }
func (p *Node) apiServer() kubeadm.StaticPod { return p.pods[1] }

func (p *Node) serves(ctx context.Context) error { return p.Healthy(ctx, p.apiServer().Health) }

// Set is the running control planes of a cluster. The first of them must have etcd's data, unless the cluster is new.
type Set struct {
	Nodes []*Node
	Plan  kubeadm.Plan

	spec spec.Spec
	view diagnose.Cluster
	// onTrial reports whether a component's options have yet to be seen to work.
	onTrial func(spec.Component) bool
}

// Start returns when etcd and the API servers run as the spec says. It starts etcd's members, and then adds the other control planes to etcd one by one.
// It reports whether the API was down for so long that the kubelets are quicker restarted than waited for.
func (s Set) Start(ctx context.Context) (restartKubelets bool, err error) {
	members, others := slices.Clone(s.Nodes[:1]), s.Nodes[1:]
	for _, p := range others {
		if joined, err := kubeadm.HasJoined(ctx, p.Node); err != nil {
			return false, err
		} else if joined {
			members = append(members, p)
		}
	}
	if err := parallel.Each(ctx, members, s.render); err != nil {
		return false, err
	}
	// While all serve, a change restarts one at a time. Otherwise they start together, since they may need each other for a quorum.
	batches := [][]*Node{members}
	if len(members) > 1 && parallel.Each(ctx, members, func(ctx context.Context, p *Node) error { return p.serves(ctx) }) == nil {
		batches = slices.Collect(slices.Chunk(members, 1))
	}
	for _, batch := range batches {
		backedOff := make([]bool, len(batch))
		if err := parallel.Each(ctx, batch, func(ctx context.Context, p *Node) (err error) {
			backedOff[slices.Index(batch, p)], err = s.launch(ctx, p)
			return err
		}); err != nil {
			return false, err
		}
		restartKubelets = restartKubelets || slices.Contains(backedOff, true)
		if err := s.awaitServers(ctx, batch[0]); err != nil {
			return false, err
		}
	}
	for _, p := range others {
		if err := s.joinEtcd(ctx, p); err != nil {
			return false, err
		}
	}
	return restartKubelets, parallel.Each(ctx, others, s.awaitServers)
}

// AwaitControllers returns when every controller manager and scheduler is healthy.
func (s Set) AwaitControllers(ctx context.Context) error {
	return parallel.Each(ctx, s.Nodes, func(ctx context.Context, p *Node) error { return s.awaitPods(ctx, p.Node, p.clients()) })
}

func (s Set) render(ctx context.Context, p *Node) (err error) {
	p.pods, err = kubeadm.RenderStaticPods(ctx, s.spec, p.PKI, p.Node)
	return err
}

// launch hands the static pods to the kubelet. It does not wait for them, since they may need another control plane's etcd.
func (s Set) launch(ctx context.Context, p *Node) (clientsBackedOff bool, err error) {
	if clientsBackedOff, err = s.stopStalePods(ctx, p); err != nil {
		return false, err
	}
	pods := p.pods
	if p.Emulated {
		pods = p.servers()
		if err := favourAPIServer(ctx, p); err != nil {
			return false, err
		}
	}
	return clientsBackedOff, s.install(ctx, p.Node, pods)
}

// install returns when a kubelet that has the pods' manifests is healthy.
func (s Set) install(ctx context.Context, n *node.Node, pods []kubeadm.StaticPod) error {
	for _, pod := range pods {
		if err := pod.Install(ctx, n); err != nil {
			return err
		}
	}
	if err := kubeadm.SyncKubelet(ctx, s.spec, n); err != nil {
		return err
	}
	return s.view.AwaitKubelet(ctx, n)
}

// awaitServers returns when etcd and the API server of a launched control plane are healthy.
func (s Set) awaitServers(ctx context.Context, p *Node) error {
	if err := s.awaitPods(ctx, p.Node, p.servers()); err != nil {
		return err
	}
	if p.Emulated {
		if err := s.install(ctx, p.Node, p.clients()); err != nil {
			return err
		}
	} else if len(s.Nodes) == 1 {
		// The controllers can start while the cluster is configured, since no other control plane waits for its turn.
		return nil
	}
	return s.awaitPods(ctx, p.Node, p.clients())
}

// awaitPods waits for them in order, so that a failure is blamed on the first that fails and not on those that need it.
func (s Set) awaitPods(ctx context.Context, n *node.Node, pods []kubeadm.StaticPod) error {
	for _, pod := range pods {
		if err := s.awaitPod(ctx, n, pod); err != nil {
			return err
		}
	}
	return nil
}

// awaitPod returns when the pod of this very revision runs and is healthy.
func (s Set) awaitPod(ctx context.Context, n *node.Node, pod kubeadm.StaticPod) error {
	exits := map[string]bool{}
	return s.view.Await(ctx, n, string(pod.Component)+" on "+n.Name, func(ctx context.Context) error {
		container, err := n.Container(ctx, node.WithAnnotation(kubeadm.RevisionKey, pod.Revision))
		if err != nil {
			return err
		}
		if output := n.Crashed(ctx, container); output != "" {
			return s.view.ComponentFailed(string(pod.Component), n, output)
		}
		if container.Failed() {
			// Some components run for a while before they exit on a bad option. On a slow node they may also just have timed out, so it gets more tries.
			if exits[container.ID] = true; len(exits) > n.Slowdown && s.onTrial(pod.Component) {
				return s.view.ComponentFailed(string(pod.Component), n, n.ExitMessage(ctx, container))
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
