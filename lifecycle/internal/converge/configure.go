package lifecycle

import (
	"context"
	"crypto/rand"
	"fmt"

	"golang.org/x/mod/semver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/manifest"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/provide"
	"github.com/drydock/drydock/lifecycle/spec"
)

// appliedName is a ConfigMap that holds the revision at which each phase last
// ran to its end. It is in the cluster, so it cannot disagree with the cluster's data.
const appliedName = "drydock-applied"

// apiPhase is a kubeadm phase that writes to the API.
type apiPhase struct {
	key, phase, revision string
	skipped              bool
	// objects are those that it writes, beside its workload.
	objects []*unstructured.Unstructured
	// The rest are for phases that install a workload. live returns its pod template.
	live                  func(context.Context) (corev1.PodTemplateSpec, error)
	before, after, remove func(context.Context) error
	// update, if set, changes drydock's own workload in place of the phase, which would undo the user's edits.
	update func(context.Context) error
}

func (r *run) apiPhases() []apiPhase {
	apps, options := r.api.AppsV1(), r.state.Spec.Options
	core := func(kind, name string) *unstructured.Unstructured {
		return manifest.Ref("v1", kind, metav1.NamespaceSystem, name)
	}
	rbac := func(kind, name string) *unstructured.Unstructured {
		return manifest.Ref("rbac.authorization.k8s.io/v1", kind, "", name)
	}
	nodeRoles := []*unstructured.Unstructured{rbac("ClusterRoleBinding", "kubeadm:node-autoapprove-certificate-rotation")}
	if semver.Compare(r.state.Spec.KubernetesVersion, "v1.37.0") >= 0 {
		nodeRoles = append(nodeRoles, rbac("ClusterRoleBinding", "kubeadm:apiserver-kubelet-client"))
	}
	return []apiPhase{
		{
			key: "config", phase: "upload-config/all", revision: r.plan.ConfigRevision,
			objects: []*unstructured.Unstructured{core("ConfigMap", "kubeadm-config"), core("ConfigMap", "kubelet-config")},
		},
		{key: "node-roles", phase: "bootstrap-token", revision: r.state.Spec.KubernetesVersion, objects: nodeRoles},
		{
			key: "coredns", phase: string(spec.PhaseCoreDNS), revision: r.plan.CoreDNSRevision, skipped: options.Skips(spec.PhaseCoreDNS),
			objects: []*unstructured.Unstructured{
				core("Service", "kube-dns"), core("ConfigMap", "coredns"), core("ServiceAccount", "coredns"),
				rbac("ClusterRole", "system:coredns"), rbac("ClusterRoleBinding", "system:coredns"),
			},
			before: r.writeCorefile, update: r.patchCoreDNS, remove: r.removeCoreDNS,
			live: func(ctx context.Context) (corev1.PodTemplateSpec, error) {
				deployment, err := apps.Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
				return deployment.Spec.Template, err
			},
		},
		{
			key: "kube-proxy", phase: string(spec.PhaseKubeProxy), revision: r.plan.KubeProxyRevision, skipped: options.Skips(spec.PhaseKubeProxy),
			objects: []*unstructured.Unstructured{core("ConfigMap", "kube-proxy"), core("ServiceAccount", "kube-proxy"), rbac("ClusterRoleBinding", "kubeadm:node-proxier")},
			after:   r.patchKubeProxy, remove: r.removeKubeProxy,
			live: func(ctx context.Context) (corev1.PodTemplateSpec, error) {
				set, err := apps.DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
				return set.Spec.Template, err
			},
		},
	}
}

// configureCluster runs the phases whose input changed or whose result is missing.
func (r *run) configureCluster(ctx context.Context) error {
	applied, err := r.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, appliedName, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		if err := r.checkSameCluster(ctx); err != nil {
			return err
		}
		// kubeadm grants the administrator's rights in whichever phase runs first.
		applied, err = &corev1.ConfigMap{}, kubeadm.RunPhase(ctx, r.lead(), "upload-config/kubeadm")
	}
	if apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	// First, since a deleted node's pods would never end.
	if err := r.forgetRetired(ctx); err != nil {
		return err
	}
	if err := r.markStopped(ctx); err != nil {
		return err
	}
	if err := provide.EnsureClass(ctx, r.api); err != nil {
		return err
	}
	return each(ctx, r.apiPhases(), func(ctx context.Context, p apiPhase) error { return r.syncPhase(ctx, p, applied.Data[p.key]) })
}

func (r *run) syncPhase(ctx context.Context, p apiPhase, applied string) error {
	live, usersOwn := p.revision, false
	if p.live != nil {
		template, err := p.live(ctx)
		if apiclient.IgnoreNotFound(err) != nil {
			return err
		}
		live = template.Annotations[kubeadm.RevisionKey]
		usersOwn = err == nil && live == ""
		if err == nil && (applied != p.revision || live != p.revision) {
			r.rolling.Store(true)
		}
	}
	switch {
	case p.skipped && (applied == "" || usersOwn):
		return nil
	case p.skipped:
		return r.recorded(ctx, p.key, "", p.remove)
	case applied == p.revision && live == p.revision:
		return r.restoreObjects(ctx, p)
	}
	return r.recorded(ctx, p.key, p.revision, func(ctx context.Context) error {
		if p.before != nil {
			if err := p.before(ctx); err != nil {
				return err
			}
		}
		if p.update != nil && live != "" {
			if err := r.restoreObjects(ctx, p); err != nil {
				return err
			}
			return p.update(ctx)
		}
		if err := kubeadm.RunPhase(ctx, r.lead(), p.phase); err != nil || p.after == nil {
			return err
		}
		return p.after(ctx)
	})
}

// restoreObjects makes those of the phase's objects that were deleted, and leaves the others as the user has them.
func (r *run) restoreObjects(ctx context.Context, p apiPhase) error {
	missing, err := manifest.Missing(ctx, r.objects, p.objects)
	if err != nil || missing == nil {
		return err
	}
	for _, object := range missing {
		r.Progress.Note("restoring %s, which was deleted", manifest.Describe(object))
	}
	// Only an addon's phase can print its objects.
	if p.live == nil {
		return kubeadm.RunPhase(ctx, r.lead(), p.phase)
	}
	if p.before != nil {
		if err := p.before(ctx); err != nil {
			return err
		}
	}
	text, err := kubeadm.PrintPhase(ctx, r.lead(), p.phase)
	if err != nil {
		return err
	}
	printed, err := manifest.Parse(text)
	if err != nil {
		return err
	}
	if missing, err = manifest.Missing(ctx, r.objects, printed); err != nil {
		return err
	}
	for _, object := range missing {
		if _, err := manifest.Resource(r.objects, object).Create(ctx, object, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("restore %s: %w", manifest.Describe(object), err)
		}
	}
	// Their tokens name the ServiceAccount that is gone, and they have backed off from the API that refused them.
	selector := map[string]string{"coredns": "k8s-app=kube-dns", "kube-proxy": kubeProxyPods}[p.key]
	r.rolling.Store(true)
	return r.api.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: selector})
}

// recorded marks the phase as unfinished while work runs, so that after an
// interruption it is taken for neither the old revision nor the new.
func (r *run) recorded(ctx context.Context, key, revision string, work func(context.Context) error) error {
	record := func(value string) error {
		_, err := r.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
			coreapply.ConfigMap(appliedName, metav1.NamespaceSystem).WithData(map[string]string{key: value}),
			// A manager for each key, so that the phases leave each other's alone.
			metav1.ApplyOptions{FieldManager: "drydock-" + key, Force: true})
		return err
	}
	if err := record("unfinished"); err != nil {
		return err
	}
	if err := work(ctx); err != nil {
		return err
	}
	return record(revision)
}

// writeCorefile gets in before kubeadm, which keeps a Corefile that is not its own.
func (r *run) writeCorefile(ctx context.Context) error {
	configMaps := r.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	current, err := configMaps.Get(ctx, "coredns", metav1.GetOptions{})
	if apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	if !kubeadm.IsOwnCorefile(current.Data["Corefile"], r.state.Spec.Options.DNSDomain()) {
		r.Progress.Note("keeping your edited Corefile; it needs a 'forward' line unless the cluster is offline")
		return nil
	}
	_, err = configMaps.Apply(ctx,
		coreapply.ConfigMap("coredns", metav1.NamespaceSystem).WithData(map[string]string{"Corefile": r.plan.Corefile}), applyOptions())
	return err
}

func (r *run) patchCoreDNS(ctx context.Context) error {
	_, err := r.api.AppsV1().Deployments(metav1.NamespaceSystem).Patch(ctx, "coredns", types.StrategicMergePatchType, r.plan.CoreDNSPatch, metav1.PatchOptions{})
	return err
}

func (r *run) removeCoreDNS(ctx context.Context) error {
	if err := r.api.AppsV1().Deployments(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	if err := r.api.CoreV1().Services(metav1.NamespaceSystem).Delete(ctx, "kube-dns", metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	return r.removePods(ctx, "k8s-app=kube-dns")
}

func (r *run) patchKubeProxy(ctx context.Context) error {
	_, err := r.api.AppsV1().DaemonSets(metav1.NamespaceSystem).Patch(ctx, "kube-proxy", types.StrategicMergePatchType, r.plan.KubeProxyPatch, metav1.PatchOptions{})
	return err
}

func (r *run) removeKubeProxy(ctx context.Context) error {
	if err := r.api.AppsV1().DaemonSets(metav1.NamespaceSystem).Delete(ctx, "kube-proxy", metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	if err := r.removePods(ctx, kubeProxyPods); err != nil {
		return err
	}
	// Its rules would outlive it and shadow those of a replacement.
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		_, err := n.Work(ctx, "ctr", "--namespace=k8s.io", "run", "--rm", "--privileged", "--net-host",
			nodeimage.Repository+"/kube-proxy:"+r.state.Spec.ImageTag(), "cleanup-"+rand.Text(), "kube-proxy", "--cleanup")
		return err
	})
}

func applyOptions() metav1.ApplyOptions {
	return metav1.ApplyOptions{FieldManager: "drydock", Force: true}
}
