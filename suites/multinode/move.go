package multinode

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/witness"
)

func drain(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: 2, Ingress: true})
	lab.LoadWorkload(ctx)
	first, worker, address := lab.NodeNames(ctx)[0], lab.NodeNames(ctx)[1], lab.Status(ctx).IngressHTTP
	cordon := func(on bool) {
		_, err := lab.API.CoreV1().Nodes().Patch(ctx, first, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on), metav1.PatchOptions{})
		harness.Must(err)
	}
	expectServed := func(from string) {
		GinkgoHelper()
		pod := lab.RunPod(ctx, "client-"+strings.ToLower(rand.Text()), from, nil)
		Eventually(ctx, func() string { return pod.Ask(ctx, "/fetch", "url", witness.ServiceURL) }).
			WithTimeout(lab.Timeouts.Workload).ShouldNot(HavePrefix("error: "), "a request by name from a pod on %s", from)
		lab.ExpectAnswer(ctx, address, "404")
	}

	By("draining " + first)
	cordon(true)
	evictable := func() (pods []corev1.Pod, err error) {
		list, err := lab.API.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + first})
		// As with "kubectl drain --ignore-daemonsets".
		return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
			owner := metav1.GetControllerOf(&pod)
			return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
		}), err
	}
	pods, err := evictable()
	harness.Must(err)
	for _, pod := range pods {
		harness.Must(lab.API.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}))
	}
	Eventually(ctx, evictable).WithTimeout(lab.Timeouts.Workload).Should(BeEmpty(), "the pods on the drained node")
	expectServed(worker)
	if !lab.Has(tool.NodeCommands) {
		return
	}

	By("stopping " + worker + ", which has them now")
	cordon(false)
	harness.Must(lab.Tool.StopNode(ctx, worker))
	expectServed(first)
}

func addonsWithoutFirst(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: 3, HA: true})
	lab.DependOn(tool.IngressAddon)
	first := lab.NodeNames(ctx)[0]
	By("stopping " + first + ", and enabling ingress")
	harness.Must(lab.Tool.StopNode(ctx, first))
	harness.Must(lab.Tool.EnableIngress(ctx, ""))
	address := lab.Status(ctx).IngressHTTP
	Expect(witness.Get(ctx, address, lab.Timeouts.Request)).To(HavePrefix("404"), "ingress, with the first node stopped")

	By("starting " + first)
	harness.Must(lab.Tool.StartNode(ctx, first))
	Expect(witness.Get(ctx, address, lab.Timeouts.Request)).To(HavePrefix("404"), "ingress, with the first node back")
	lab.ExpectUsable(ctx, 3)
}
