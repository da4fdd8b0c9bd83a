package lifecycle

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// appliedName is a ConfigMap that holds the revision at which each phase last
// ran to its end. It is in the cluster, so it cannot disagree with the cluster's data.
const appliedName = "drydock-applied"

// apiPhase is a kubeadm phase that writes to the API.
type apiPhase struct {
	key, phase, revision string
	skipped              bool
	// The rest are optional.
	exists, before, remove func(context.Context) error
}

func (r *run) apiPhases() []apiPhase {
	apps, options := r.api.AppsV1(), r.state.Spec.Options
	return []apiPhase{
		{key: "config", phase: "upload-config/all", revision: r.plan.ConfigRevision},
		{key: "node-roles", phase: "bootstrap-token", revision: r.state.Spec.KubernetesVersion},
		{
			key: "coredns", phase: string(spec.PhaseCoreDNS), revision: r.plan.CoreDNSRevision, skipped: options.Skips(spec.PhaseCoreDNS),
			before: r.writeCorefile, remove: r.removeCoreDNS,
			exists: func(ctx context.Context) error {
				_, err := apps.Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
				return err
			},
		},
		{
			key: "kube-proxy", phase: string(spec.PhaseKubeProxy), revision: r.plan.KubeProxyRevision, skipped: options.Skips(spec.PhaseKubeProxy),
			remove: r.removeKubeProxy,
			exists: func(ctx context.Context) error {
				_, err := apps.DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
				return err
			},
		},
	}
}

// configureCluster runs the phases whose input changed or whose result is missing.
func (r *run) configureCluster(ctx context.Context) error {
	configMaps := r.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	applied, err := configMaps.Get(ctx, appliedName, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		// kubeadm grants the administrator's rights in whichever phase runs first.
		applied, err = &corev1.ConfigMap{}, kubeadm.RunPhase(ctx, r.controlPlane(), "upload-config/kubeadm")
	}
	if ignoreNotFound(err) != nil {
		return err
	}
	phases, wanted := r.apiPhases(), map[string]string{}
	for _, p := range phases {
		if !p.skipped {
			wanted[p.key] = p.revision
		}
	}
	if err := each(ctx, phases, func(ctx context.Context, p apiPhase) error { return r.syncPhase(ctx, p, applied.Data[p.key]) }); err != nil {
		return err
	}
	if maps.Equal(wanted, applied.Data) {
		return nil
	}
	_, err = configMaps.Apply(ctx, coreapply.ConfigMap(appliedName, metav1.NamespaceSystem).WithData(wanted), applyOptions())
	return err
}

func (r *run) syncPhase(ctx context.Context, p apiPhase, applied string) error {
	switch {
	case p.skipped && applied == "":
		return nil // Whatever is there now is the user's.
	case p.skipped:
		r.changed.Store(true)
		return p.remove(ctx)
	case applied == p.revision && p.exists == nil:
		return nil
	case applied == p.revision:
		if err := p.exists(ctx); !apierrors.IsNotFound(err) {
			return err
		}
	}
	r.changed.Store(true)
	if p.before != nil {
		if err := p.before(ctx); err != nil {
			return err
		}
	}
	return kubeadm.RunPhase(ctx, r.controlPlane(), p.phase)
}

// writeCorefile gets in before kubeadm, which keeps a Corefile that is not its own.
func (r *run) writeCorefile(ctx context.Context) error {
	configMaps := r.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	current, err := configMaps.Get(ctx, "coredns", metav1.GetOptions{})
	if ignoreNotFound(err) != nil {
		return err
	}
	domain := r.state.Spec.Options.DNSDomain()
	if !slices.Contains([]string{"", kubeadm.Corefile(domain, true), kubeadm.Corefile(domain, false)}, current.Data["Corefile"]) {
		r.Progress.Note("keeping your edited Corefile; it needs a 'forward' line unless the cluster is offline")
		return nil
	}
	_, err = configMaps.Apply(ctx,
		coreapply.ConfigMap("coredns", metav1.NamespaceSystem).WithData(map[string]string{"Corefile": r.plan.Corefile}), applyOptions())
	return err
}

func (r *run) removeCoreDNS(ctx context.Context) error {
	if err := r.api.AppsV1().Deployments(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
		return err
	}
	if err := r.api.CoreV1().Services(metav1.NamespaceSystem).Delete(ctx, "kube-dns", metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
		return err
	}
	return r.removePods(ctx, "k8s-app=kube-dns")
}

func (r *run) removeKubeProxy(ctx context.Context) error {
	if err := r.api.AppsV1().DaemonSets(metav1.NamespaceSystem).Delete(ctx, "kube-proxy", metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
		return err
	}
	if err := r.removePods(ctx, kubeProxyPods); err != nil {
		return err
	}
	// Its rules would outlive it and shadow those of a replacement.
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		_, err := n.Run(ctx, "nft", "add table ip kube-proxy; delete table ip kube-proxy; add table ip6 kube-proxy; delete table ip6 kube-proxy")
		return err
	})
}

func applyOptions() metav1.ApplyOptions {
	return metav1.ApplyOptions{FieldManager: "drydock", Force: true}
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
