package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/podnet"
	"github.com/drydock/drydock/lifecycle/internal/provide"
	"github.com/drydock/drydock/lifecycle/internal/shutdown"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (r *run) joinNodes(ctx context.Context) error {
	atOnce := len(r.nodes)
	if r.upgraded.Load() {
		atOnce = 1
	}
	for turn := range slices.Chunk(r.nodes, atOnce) {
		if err := each(ctx, turn, r.register); err != nil {
			return err
		}
	}
	if err := each(ctx, r.nodes, r.shrink); err != nil {
		return err
	}
	r.joined = time.Now()
	if r.state.Spec.CNI == spec.CNINone {
		return nil
	}
	peers, err := r.peers(ctx)
	if err != nil {
		return err
	}
	connect := func(ctx context.Context, n *node.Node) error {
		if err := podnet.Sync(ctx, n, r.state.Spec.Options.PodRange(), peers); err != nil {
			return err
		}
		return r.awaitNode(ctx, n, "to be Ready", ready)
	}
	// CoreDNS only prefers a control plane, and would take a worker that is Ready sooner.
	if !r.hasWorked() && len(r.planes) < len(r.nodes) {
		if err := each(ctx, r.planes, func(ctx context.Context, p *plane) error { return connect(ctx, p.Node) }); err != nil {
			return err
		}
	}
	return each(ctx, r.nodes, connect)
}

// forgetRetired removes deleted nodes from the API, with the pods and volumes that were on them.
func (r *run) forgetRetired(ctx context.Context) error {
	core := r.api.CoreV1()
	for _, number := range r.state.Retired {
		name := r.machine(number).Name
		volumes, err := provide.VolumesOn(ctx, r.api, name)
		if err != nil {
			return err
		}
		if claims := provide.Claims(volumes); claims != nil {
			r.Progress.Note("deleting the claims whose data was on %s: %s", name, strings.Join(claims, ", "))
		}
		if err := provide.Forget(ctx, r.api, volumes); err != nil {
			return err
		}
		if err := core.Nodes().Delete(ctx, name, metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
			return err
		}
		// Kubernetes would get to them only after a minute.
		pods, err := core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if err := core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); apiclient.IgnoreNotFound(err) != nil {
				return err
			}
		}
		if err := r.waiter().For(ctx, "the volumes of "+name+" to be released", func(ctx context.Context) error {
			left, err := provide.VolumesOn(ctx, r.api, name)
			if i := slices.IndexFunc(left, func(pv corev1.PersistentVolume) bool { return pv.Status.Phase == corev1.VolumeBound }); i >= 0 {
				return fmt.Errorf("%s is still bound", left[i].Name)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// markStopped is for the nodes that stay off, which the API may remember as Ready.
func (r *run) markStopped(ctx context.Context) error {
	found, err := r.inspect(ctx, without(r.state.Spec.Nodes, r.goal.nodes...))
	if err != nil {
		return err
	}
	for number, status := range found {
		if status.State == drivers.Stopped || status.State == drivers.Absent {
			if _, err := shutdown.MarkStopped(ctx, r.api, r.machine(number).Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// register returns when the API has heard from the node in this boot. Until
// then its Ready condition is the one stored before the stop.
func (r *run) register(ctx context.Context, n *node.Node) error {
	if !n.ControlPlane {
		if r.backedOff.Load() {
			if err := kubeadm.StopKubelet(ctx, n); err != nil {
				return err
			}
		}
		if err := r.startWorker(ctx, n); err != nil {
			return err
		}
	}
	labels, labelled := map[string]string{kubeadm.ControlPlaneLabel: ""}, false
	if n.Name == r.stored.Name {
		labels[kubeadm.PrimaryLabel] = "true"
	}
	s := r.state.Spec
	if err := r.awaitNode(ctx, n, "to register", func(object *corev1.Node) error {
		labelled = k8slabels.SelectorFromSet(labels).Matches(k8slabels.Set(object.Labels))
		if object.Status.NodeInfo.BootID != n.BootID {
			return errors.New(unreported)
		}
		// A local build may call itself anything.
		if version := object.Status.NodeInfo.KubeletVersion; version != s.KubernetesVersion && s.Local.ID == "" {
			return fmt.Errorf("its kubelet reports %s, not %s", version, s.KubernetesVersion)
		}
		if object.Spec.PodCIDR == "" && s.CNI == spec.CNIAuto {
			return errors.New("the controller manager has not given it a pod range")
		}
		return shutdown.ClearStopping(ctx, r.api, object)
	}); err != nil || !n.ControlPlane || labelled {
		return err
	}
	_, err := r.api.CoreV1().Nodes().Apply(ctx, coreapply.Node(n.Name).WithLabels(labels), applyOptions())
	return err
}

// startWorker looks at the authority's certificate only if the kubelet fails, as it does on a damaged one, so other starts pay nothing.
func (r *run) startWorker(ctx context.Context, n *node.Node) error {
	failure := r.syncKubelet(ctx, n)
	if failure == nil {
		return nil
	}
	if mended, err := r.planes[0].pki.SyncAuthority(ctx, n); err != nil || !mended {
		return failure
	}
	r.Progress.Note("replaced the damaged ca.crt on %s", n.Name)
	// So that systemd forgets its crashes.
	if err := kubeadm.StopKubelet(ctx, n); err != nil {
		return err
	}
	return r.syncKubelet(ctx, n)
}

func (r *run) awaitNode(ctx context.Context, n *node.Node, what string, check func(*corev1.Node) error) error {
	nodes := r.api.CoreV1().Nodes()
	return r.await(ctx, n, "node "+n.Name+" "+what, r.rehearsing(func(ctx context.Context) error {
		object, err := nodes.Get(ctx, n.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return check(object)
	}, func(ctx context.Context) error {
		_, err := nodes.Patch(ctx, n.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, "status")
		if apierrors.IsNotFound(err) {
			_, err = nodes.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		}
		return err
	}))
}

func ready(object *corev1.Node) error {
	if condition := diagnose.Ready(object); condition.Status != corev1.ConditionTrue {
		return errors.New(condition.Message)
	}
	for _, taint := range object.Spec.Taints {
		if slices.Contains([]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}, taint.Key) {
			return fmt.Errorf("the controller manager has not lifted the taint %s", taint.Key)
		}
	}
	return nil
}

// peers returns every registered node, stopped ones too, so that routes to them stay.
func (r *run) peers(ctx context.Context) ([]podnet.Peer, error) {
	list, err := r.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var peers []podnet.Peer
	for _, number := range r.state.Spec.Nodes {
		machine := r.machine(number)
		i := slices.IndexFunc(list.Items, func(n corev1.Node) bool { return n.Name == machine.Name && n.Spec.PodCIDR != "" })
		if i < 0 {
			continue
		}
		status, inspectErr := r.backend.Inspect(ctx, machine)
		pods, parseErr := netip.ParsePrefix(list.Items[i].Spec.PodCIDR)
		if err := errors.Join(inspectErr, parseErr); err != nil {
			return nil, err
		}
		peers = append(peers, podnet.Peer{Address: status.Address.Addr(), Pods: pods})
	}
	return peers, nil
}
