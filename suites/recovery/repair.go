package recovery

import (
	"context"
	"errors"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/promise"
)

const stubZone = "stub.test:53 {\n    forward . 192.0.2.1\n}\n"

func repair(f *framework.Framework) {
	It("recovery/repair: Start puts back the tool's own objects, files and images that were removed from the API or a node, and keeps the user's edits.",
		f.Promise(promise.Needs(tool.Restart, tool.Kubeadm), promise.Uses(tool.IngressAddon), promise.Length(2)),
		func(ctx context.Context) {
			options, files := tool.StartOptions{Ingress: f.Has(tool.IngressAddon)}, []string{}
			if f.Has(tool.ComponentFiles) {
				options.File, files = "policy.yaml="+f.WriteFile("policy.yaml", "rules: []\n"), append(files, tool.FilesDir+"/policy.yaml")
			}
			if f.Has(tool.RegistryMirrors) {
				options.RegistryMirror = "upstream.invalid=https://mirror.invalid"
			}
			f.Start(ctx, options)
			f.ExpectUsable(ctx, 1)
			node := f.NodeNames(ctx)[0]
			files = append(files, strings.Fields(f.Exec(ctx, node, "grep -rl mirror.invalid /etc --include=hosts.toml || true"))...)
			expectEditsKept := edit(ctx, f)

			By("deleting the Service kube-dns")
			core, rbac := f.API.CoreV1(), f.API.RbacV1()
			framework.Must(core.Services(metav1.NamespaceSystem).Delete(ctx, "kube-dns", metav1.DeleteOptions{}))
			f.Start(ctx, tool.StartOptions{})
			framework.Must(probe.Usable(ctx, f.API, 1, f.Timeouts.Workload))
			expectEditsKept()

			By("deleting the RBAC objects of DNS and kube-proxy, the files on the node, and images")
			contents := func() string {
				return f.Exec(ctx, node, shell.Join(append([]string{"cat", "/dev/null"}, files...)...))
			}
			before := contents()
			f.Exec(ctx, node, shell.Join(append([]string{"rm", "-f"}, files...)...))
			framework.Must(errors.Join(
				core.ServiceAccounts(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{}),
				core.ConfigMaps(metav1.NamespaceSystem).Delete(ctx, "kube-proxy", metav1.DeleteOptions{}),
				rbac.ClusterRoleBindings().Delete(ctx, "system:coredns", metav1.DeleteOptions{}),
				rbac.ClusterRoleBindings().Delete(ctx, "kubeadm:node-proxier", metav1.DeleteOptions{})))
			if f.Has(tool.ImageSources) {
				dns, err := f.API.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
				framework.Must(err)
				f.Exec(ctx, node, shell.Join("crictl", "rmi", workload.Image, dns.Spec.Template.Spec.Containers[0].Image))
			}
			if options.Ingress {
				framework.Must(f.API.AppsV1().Deployments(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "k8s-app!=kube-dns"}))
			}
			// The cluster is started while it runs, and then restarted, which reveals what only a new pod would miss.
			for _, start := range []func(){func() { f.Start(ctx, tool.StartOptions{}) }, func() { f.Restart(ctx) }} {
				start()
				framework.Same("the files on the node", before, contents())
				framework.Must(probe.Usable(ctx, f.API, 1, f.Timeouts.Workload))
				if options.Ingress {
					f.ExpectAnswer(ctx, f.Status(ctx).IngressHTTP, "404")
				}
				expectEditsKept()
			}
		})
}

// edit changes the tool's objects as a user would, and returns a check that they are still so.
func edit(ctx context.Context, f *framework.Framework) (expectKept func()) {
	const defaultClass = "storageclass.kubernetes.io/is-default-class"
	By("editing the Corefile, CoreDNS and the default classes")
	corefile, err := f.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	framework.Must(err)
	corefile.Data["Corefile"] += stubZone
	_, err = f.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Update(ctx, corefile, metav1.UpdateOptions{})
	framework.Must(err)
	_, err = f.API.AppsV1().Deployments(metav1.NamespaceSystem).Patch(ctx, "coredns", types.MergePatchType, []byte(`{"spec":{"revisionHistoryLimit":7}}`), metav1.PatchOptions{})
	framework.Must(err)
	notDefault := func(key string) []byte { return fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"false"}}}`, key) }
	storageClasses, storageErr := f.API.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	ingressClasses, ingressErr := f.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	framework.Must(errors.Join(storageErr, ingressErr))
	for _, class := range storageClasses.Items {
		_, err = f.API.StorageV1().StorageClasses().Patch(ctx, class.Name, types.MergePatchType, notDefault(defaultClass), metav1.PatchOptions{})
		framework.Must(err)
	}
	for _, class := range ingressClasses.Items {
		_, err = f.API.NetworkingV1().IngressClasses().Patch(ctx, class.Name, types.MergePatchType, notDefault(networkingv1.AnnotationIsDefaultIngressClass), metav1.PatchOptions{})
		framework.Must(err)
	}
	return func() {
		GinkgoHelper()
		Expect(f.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})).
			To(HaveField("Data", HaveKeyWithValue("Corefile", ContainSubstring(stubZone))), "the user's stub zone")
		Expect(f.API.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})).
			To(HaveField("Spec.RevisionHistoryLimit", HaveValue(BeEquivalentTo(7))), "the user's edit of CoreDNS")
		Expect(f.API.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})).
			NotTo(HaveField("Items", ContainElement(HaveField("Annotations", HaveKeyWithValue(defaultClass, "true")))), "a StorageClass is the default again")
		Expect(f.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})).
			NotTo(HaveField("Items", ContainElement(HaveField("Annotations", HaveKeyWithValue(networkingv1.AnnotationIsDefaultIngressClass, "true")))), "an IngressClass is the default again")
	}
}
