package phases

import (
	"context"
	"crypto/rand"

	"golang.org/x/mod/semver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/internal/parallel"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/manifest"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// The selectors of the workloads' pods.
const (
	KubeProxyPods = "k8s-app=kube-proxy"
	coreDNSPods   = "k8s-app=kube-dns"
)

func (r Runner) phases() []*phase {
	apps, options := r.View.API.AppsV1(), r.Spec.Options
	core := func(kind, name string) *unstructured.Unstructured {
		return manifest.Ref("v1", kind, metav1.NamespaceSystem, name)
	}
	rbac := func(kind, name string) *unstructured.Unstructured {
		return manifest.Ref("rbac.authorization.k8s.io/v1", kind, "", name)
	}
	nodeRoles := []*unstructured.Unstructured{rbac("ClusterRoleBinding", "kubeadm:node-autoapprove-certificate-rotation")}
	if semver.Compare(r.Spec.KubernetesVersion, "v1.37.0") >= 0 {
		nodeRoles = append(nodeRoles, rbac("ClusterRoleBinding", "kubeadm:apiserver-kubelet-client"))
	}
	return []*phase{
		{
			key: "config", name: "upload-config/all", revision: r.Plan.ConfigRevision,
			objects: []*unstructured.Unstructured{core("ConfigMap", "kubeadm-config"), core("ConfigMap", "kubelet-config")},
		},
		{key: "node-roles", name: "bootstrap-token", revision: r.Spec.KubernetesVersion, objects: nodeRoles},
		{
			key: "coredns", name: string(spec.PhaseCoreDNS), revision: r.Plan.CoreDNSRevision, skipped: options.Skips(spec.PhaseCoreDNS),
			objects: []*unstructured.Unstructured{
				core("Service", "kube-dns"), core("ConfigMap", "coredns"), core("ServiceAccount", "coredns"),
				rbac("ClusterRole", "system:coredns"), rbac("ClusterRoleBinding", "system:coredns"),
			},
			pods: coreDNSPods, before: r.writeCorefile, update: r.patchCoreDNS, remove: r.removeCoreDNS,
			live: func(ctx context.Context) (corev1.PodTemplateSpec, error) {
				deployment, err := apps.Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
				return deployment.Spec.Template, err
			},
		},
		{
			key: "kube-proxy", name: string(spec.PhaseKubeProxy), revision: r.Plan.KubeProxyRevision, skipped: options.Skips(spec.PhaseKubeProxy),
			objects: []*unstructured.Unstructured{core("ConfigMap", "kube-proxy"), core("ServiceAccount", "kube-proxy"), rbac("ClusterRoleBinding", "kubeadm:node-proxier")},
			pods:    KubeProxyPods, after: r.patchKubeProxy, remove: r.removeKubeProxy,
			live: func(ctx context.Context) (corev1.PodTemplateSpec, error) {
				set, err := apps.DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
				return set.Spec.Template, err
			},
		},
	}
}

// writeCorefile runs before kubeadm, which then keeps this Corefile in place of its own.
func (r Runner) writeCorefile(ctx context.Context) error {
	configMaps := r.View.API.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	current, err := configMaps.Get(ctx, "coredns", metav1.GetOptions{})
	if apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	if !kubeadm.IsOwnCorefile(current.Data["Corefile"], r.Spec.Options.DNSDomain()) {
		r.Progress.Note("keeping your edited Corefile; it needs a 'forward' line unless the cluster is offline")
		return nil
	}
	_, err = configMaps.Apply(ctx,
		coreapply.ConfigMap("coredns", metav1.NamespaceSystem).WithData(map[string]string{"Corefile": r.Plan.Corefile}), manifest.ApplyOptions())
	return err
}

func (r Runner) patchCoreDNS(ctx context.Context) error {
	_, err := r.View.API.AppsV1().Deployments(metav1.NamespaceSystem).Patch(ctx, "coredns", types.StrategicMergePatchType, r.Plan.CoreDNSPatch, metav1.PatchOptions{})
	return err
}

func (r Runner) removeCoreDNS(ctx context.Context) error {
	if err := r.View.API.AppsV1().Deployments(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	if err := r.View.API.CoreV1().Services(metav1.NamespaceSystem).Delete(ctx, "kube-dns", metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	return manifest.RemovePods(ctx, r.View.API, r.View.Waiter, coreDNSPods)
}

func (r Runner) patchKubeProxy(ctx context.Context) error {
	_, err := r.View.API.AppsV1().DaemonSets(metav1.NamespaceSystem).Patch(ctx, "kube-proxy", types.StrategicMergePatchType, r.Plan.KubeProxyPatch, metav1.PatchOptions{})
	return err
}

func (r Runner) removeKubeProxy(ctx context.Context) error {
	if err := r.View.API.AppsV1().DaemonSets(metav1.NamespaceSystem).Delete(ctx, "kube-proxy", metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	if err := manifest.RemovePods(ctx, r.View.API, r.View.Waiter, KubeProxyPods); err != nil {
		return err
	}
	// Its rules would outlive it and shadow those of a replacement.
	return parallel.Each(ctx, r.View.Nodes, func(ctx context.Context, n *node.Node) error {
		_, err := n.Work(ctx, "ctr", "--namespace=k8s.io", "run", "--rm", "--privileged", "--net-host",
			nodeimage.Repository+"/kube-proxy:"+r.Spec.ImageTag(), "cleanup-"+rand.Text(), "kube-proxy", "--cleanup")
		return err
	})
}
