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
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/witness"
)

const stubZone = "stub.test:53 {\n    forward . 192.0.2.1\n}\n"

func repair(ctx context.Context, lab *harness.Lab) {
	options, files := tool.StartOptions{Ingress: lab.Has(tool.IngressAddon)}, []string{}
	if lab.Has(tool.ComponentFiles) {
		options.File, files = "policy.yaml="+lab.WriteFile("policy.yaml", "rules: []\n"), append(files, tool.FilesDir+"/policy.yaml")
	}
	if lab.Has(tool.RegistryMirrors) {
		options.RegistryMirror = "upstream.invalid=https://mirror.invalid"
	}
	lab.Start(ctx, options)
	lab.ExpectUsable(ctx, 1)
	node := lab.NodeNames(ctx)[0]
	files = append(files, strings.Fields(lab.Exec(ctx, node, "grep -rl mirror.invalid /etc --include=hosts.toml || true"))...)
	expectEditsKept := edit(ctx, lab)

	By("deleting the Service kube-dns")
	core, rbac := lab.API.CoreV1(), lab.API.RbacV1()
	harness.Must(core.Services(metav1.NamespaceSystem).Delete(ctx, "kube-dns", metav1.DeleteOptions{}))
	lab.Start(ctx, tool.StartOptions{})
	harness.Must(witness.Usable(ctx, lab.API, 1, lab.Timeouts.Workload))
	expectEditsKept()

	By("deleting the rights of DNS and kube-proxy, the files on the node, and images")
	contents := func() string {
		return lab.Exec(ctx, node, shell.Join(append([]string{"cat", "/dev/null"}, files...)...))
	}
	before := contents()
	lab.Exec(ctx, node, shell.Join(append([]string{"rm", "-f"}, files...)...))
	harness.Must(errors.Join(
		core.ServiceAccounts(metav1.NamespaceSystem).Delete(ctx, "coredns", metav1.DeleteOptions{}),
		core.ConfigMaps(metav1.NamespaceSystem).Delete(ctx, "kube-proxy", metav1.DeleteOptions{}),
		rbac.ClusterRoleBindings().Delete(ctx, "system:coredns", metav1.DeleteOptions{}),
		rbac.ClusterRoleBindings().Delete(ctx, "kubeadm:node-proxier", metav1.DeleteOptions{})))
	if lab.Has(tool.ImageSources) {
		dns, err := lab.API.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
		harness.Must(err)
		lab.Exec(ctx, node, shell.Join("crictl", "rmi", workload.Image, dns.Spec.Template.Spec.Containers[0].Image))
	}
	if options.Ingress {
		harness.Must(lab.API.AppsV1().Deployments(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "k8s-app!=kube-dns"}))
	}
	// As it runs, and then from a stop, which shows what only a new pod would miss.
	for _, start := range []func(context.Context){func(ctx context.Context) { lab.Start(ctx, tool.StartOptions{}) }, lab.Restart} {
		start(ctx)
		harness.Same("the files on the node", before, contents())
		harness.Must(witness.Usable(ctx, lab.API, 1, lab.Timeouts.Workload))
		if options.Ingress {
			lab.ExpectAnswer(ctx, lab.Status(ctx).IngressHTTP, "404")
		}
		expectEditsKept()
	}
}

// edit changes the tool's objects as a user would, and returns a check that they are still so.
func edit(ctx context.Context, lab *harness.Lab) (expectKept func()) {
	const defaultClass = "storageclass.kubernetes.io/is-default-class"
	By("editing the Corefile, CoreDNS and the default classes")
	corefile, err := lab.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	harness.Must(err)
	corefile.Data["Corefile"] += stubZone
	_, err = lab.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Update(ctx, corefile, metav1.UpdateOptions{})
	harness.Must(err)
	_, err = lab.API.AppsV1().Deployments(metav1.NamespaceSystem).Patch(ctx, "coredns", types.MergePatchType, []byte(`{"spec":{"revisionHistoryLimit":7}}`), metav1.PatchOptions{})
	harness.Must(err)
	notDefault := func(key string) []byte { return fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"false"}}}`, key) }
	storageClasses, storageErr := lab.API.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	ingressClasses, ingressErr := lab.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	harness.Must(errors.Join(storageErr, ingressErr))
	for _, class := range storageClasses.Items {
		_, err = lab.API.StorageV1().StorageClasses().Patch(ctx, class.Name, types.MergePatchType, notDefault(defaultClass), metav1.PatchOptions{})
		harness.Must(err)
	}
	for _, class := range ingressClasses.Items {
		_, err = lab.API.NetworkingV1().IngressClasses().Patch(ctx, class.Name, types.MergePatchType, notDefault(networkingv1.AnnotationIsDefaultIngressClass), metav1.PatchOptions{})
		harness.Must(err)
	}
	return func() {
		GinkgoHelper()
		Expect(lab.API.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})).
			To(HaveField("Data", HaveKeyWithValue("Corefile", ContainSubstring(stubZone))), "the user's stub zone")
		Expect(lab.API.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})).
			To(HaveField("Spec.RevisionHistoryLimit", HaveValue(BeEquivalentTo(7))), "the user's edit of CoreDNS")
		Expect(lab.API.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})).
			NotTo(HaveField("Items", ContainElement(HaveField("Annotations", HaveKeyWithValue(defaultClass, "true")))), "a StorageClass is the default again")
		Expect(lab.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})).
			NotTo(HaveField("Items", ContainElement(HaveField("Annotations", HaveKeyWithValue(networkingv1.AnnotationIsDefaultIngressClass, "true")))), "an IngressClass is the default again")
	}
}
