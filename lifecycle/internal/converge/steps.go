package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/imageform"
	"github.com/drydock/drydock/internal/trace"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// goal is what one run should achieve beyond the spec.
type goal struct {
	// nodes are the numbers of those that should run, in order. With
	// Kubernetes, most control planes are among them. Others are left as they are.
	nodes []int
	// switchContext makes the cluster kubectl's current context.
	switchContext bool
	// contextChecked spares the kubeconfig another reading.
	contextChecked bool
	// asked is true if this command names options or addons, and so has failed if they are undone.
	asked bool
}

// run is one pass over the steps. Each step fills in fields for the later ones.
type run struct {
	*cluster
	goal goal

	image imageform.Image
	nodes []*node.Node
	// reservations are in the order of the nodes.
	reservations []reservation
	plan         kubeadm.Plan
	// planes are the control planes among the nodes, in order.
	planes  []*plane
	api     kubernetes.Interface
	objects dynamic.Interface
	joined  time.Time
	// backedOff is set if the API's clients are quicker restarted than waited for.
	backedOff atomic.Bool
	// upgraded is set if a node that had run Kubernetes got other programs.
	upgraded atomic.Bool
	// rolling is set if pods of an earlier configuration of kube-proxy or CoreDNS may still serve.
	rolling atomic.Bool
	// probes holds the names of the pods that are to prove the nodes usable, in the nodes' order.
	probes []string
}

type step struct {
	name string
	run  func(context.Context) error
}

// machineSteps and kubernetesSteps are the whole life cycle.
func (r *run) machineSteps() []step {
	return []step{
		{"boot nodes", r.bootNodes},
		{"open ports", r.openPorts},
	}
}

func (r *run) kubernetesSteps() []step {
	steps := []step{
		{"pass on proxy", r.syncProxy},
		{"place files", r.placeFiles},
		{"issue certificates", r.issueCertificates},
		{"start control plane", r.voidingReports(r.startControlPlanes)},
		{"write kubeconfig", r.writeKubeconfig},
		{"configure cluster", r.patiently(r.configureCluster)},
		{"start controllers", r.awaitControllers},
		{"join nodes", r.patiently(r.joinNodes)},
		{"start services", r.startServices},
		{"prove usable", r.patiently(r.prove)},
		{"sync addons", r.patiently(r.syncAddons)},
		{"check storage", r.patiently(r.checkStorage)},
	}
	// On any other cluster, they were checked before they were saved.
	if !r.hasWorked() && len(unchecked(nil, r.state.Spec.Options)) > 0 {
		steps = append([]step{{checkOptionsStep, r.checkFirstOptions}}, steps...)
	}
	return append([]step{{"install programs", r.installPrograms}}, steps...)
}

// attempt saves the spec and runs the steps once. It reports whether it got as far as Kubernetes.
func (c *cluster) attempt(ctx context.Context, g goal) (touched bool, err error) {
	r := &run{cluster: c, goal: g}
	defer func() { closeAll(r.nodes) }()
	defer func() { err = r.blameSpace(ctx, r.nodes, err) }()
	if err := cmp.Or(r.checkSpace(), r.checkQuorum(g.nodes), r.checkMounts()); err != nil {
		return false, err
	}
	if !g.contextChecked {
		if err := r.checkContext(); err != nil {
			return false, err
		}
	}
	// Before anything is saved: a first build is long, and may fail or be interrupted.
	if err := r.findImage(ctx); err != nil {
		return false, err
	}
	if err := r.save(); err != nil {
		return false, err
	}
	if err := r.take(ctx, r.machineSteps()); err != nil {
		return false, err
	}
	if !r.state.Spec.NoKubernetes {
		if err := r.checkHasData(ctx); err != nil {
			return false, err
		}
		if err := r.take(ctx, r.kubernetesSteps()); err != nil {
			return true, err
		}
	}
	return false, r.commit()
}

func (r *run) take(ctx context.Context, steps []step) error {
	for _, s := range steps {
		if err := r.Progress.Step(s.name, func() error {
			defer trace.Span(ctx, trace.Step, s.name)()
			return s.run(ctx)
		}); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// lead is the running control plane through which the cluster is configured.
func (r *run) lead() *node.Node {
	return r.nodes[slices.IndexFunc(r.nodes, func(n *node.Node) bool { return n.ControlPlane })]
}

func (r *run) diagnose() diagnose.Cluster {
	return diagnose.Cluster{API: r.api, Nodes: r.nodes, Settled: r.joined, Slowdown: r.traits.Slowdown}
}
