package lifecycle

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// goal is what one run should achieve beyond the spec.
type goal struct {
	// nodes are the numbers of those that should run, in order. With
	// Kubernetes, the first is the control plane. Others are left as they are.
	nodes []int
	// switchContext makes the cluster kubectl's current context.
	switchContext bool
}

// run is one pass over the steps. Each step fills in fields for the later ones.
type run struct {
	*cluster
	goal goal

	image   drivers.Image
	nodes   []*node.Node
	plan    kubeadm.Plan
	admin   []byte
	api     kubernetes.Interface
	objects dynamic.Interface
	joined  time.Time
	// changed is set by a step that had to touch Kubernetes.
	changed atomic.Bool
}

type step struct {
	name string
	run  func(context.Context) error
}

// steps is the whole life cycle. No step belongs to the first start alone.
func (r *run) steps() []step {
	steps := []step{
		{"boot nodes", r.bootNodes},
		{"open ports", r.openPorts},
	}
	if r.state.Spec.NoKubernetes {
		return steps
	}
	return append(steps,
		step{"pass on proxy", r.syncProxy},
		step{"issue certificates", r.issueCertificates},
		step{"start control plane", r.startControlPlane},
		step{"write kubeconfig", r.writeKubeconfig},
		step{"configure cluster", r.patiently(r.configureCluster)},
		step{"join nodes", r.patiently(r.joinNodes)},
		step{"start services", r.awaitServices},
		step{"prove usable", r.patiently(r.prove)},
		step{"sync addons", r.patiently(r.syncAddons)},
	)
}

// converge saves the spec and brings the cluster to it.
func (c *cluster) converge(ctx context.Context, g goal) error {
	r := &run{cluster: c, goal: g}
	defer r.disconnect()
	return r.all(ctx)
}

func (r *run) all(ctx context.Context) error {
	// Before anything is saved: a first build is long, and may fail or be interrupted.
	if err := r.findImage(ctx); err != nil {
		return err
	}
	if err := r.save(); err != nil {
		return err
	}
	for _, s := range r.steps() {
		if err := r.Progress.Step(s.name, func() error { return s.run(ctx) }); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (r *run) disconnect() {
	for _, n := range r.nodes {
		if n != nil {
			n.Close()
		}
	}
}

func (r *run) noteChange(changed bool) {
	if changed {
		r.changed.Store(true)
	}
}

func (r *run) controlPlane() *node.Node { return r.nodes[0] }

func (r *run) diagnose() diagnose.Cluster {
	return diagnose.Cluster{API: r.api, Nodes: r.nodes, Settled: r.joined, Slowdown: r.traits.Slowdown}
}

// await waits for something that the node's kubelet must do, and gives up as
// soon as that kubelet is seen to be failing.
func (r *run) await(ctx context.Context, n *node.Node, what string, probe wait.Probe) error {
	return r.waiter().For(ctx, what, func(ctx context.Context) error {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		if words := n.KubeletCrashed(ctx); words != "" {
			return r.componentFailed("kubelet", n, words)
		}
		return err
	})
}

func (r *run) componentFailed(component string, n *node.Node, words string) error {
	return fault.New(fault.ComponentFailed, "%s on %s keeps exiting: %s", component, n.Name, words).
		Advise("If an option is at fault, remove it: drydock start -p %s --unset-extra-config=%s.KEY", r.stored.Name, component)
}
