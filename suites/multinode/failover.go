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
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/promise"
)

func drain(f *framework.Framework) {
	It("multinode/drain: When the first node is drained, DNS and ingress move and serve at the same address. They move back when their node is stopped.",
		f.Promise(promise.Needs(tool.MultiNode, tool.IngressAddon)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 2, Ingress: true})
			f.LoadWorkload(ctx)
			first, worker, address := f.NodeNames(ctx)[0], f.NodeNames(ctx)[1], f.Status(ctx).IngressHTTP
			cordon := func(on bool) {
				_, err := f.API.CoreV1().Nodes().Patch(ctx, first, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on), metav1.PatchOptions{})
				framework.Must(err)
			}
			expectServed := func(from string) {
				GinkgoHelper()
				pod := f.RunPod(ctx, "client-"+strings.ToLower(rand.Text()), from, nil)
				Eventually(ctx, func() string { return pod.Ask(ctx, "/fetch", "url", probe.ServiceURL) }).
					WithTimeout(f.Timeouts.Workload).ShouldNot(HavePrefix("error: "), "a request by name from a pod on %s", from)
				f.ExpectAnswer(ctx, address, "404")
			}

			By("draining " + first)
			cordon(true)
			evictable := func() (pods []corev1.Pod, err error) {
				list, err := f.API.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + first})
				// As with "kubectl drain --ignore-daemonsets".
				return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
					owner := metav1.GetControllerOf(&pod)
					return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
				}), err
			}
			pods, err := evictable()
			framework.Must(err)
			for _, pod := range pods {
				framework.Must(f.API.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}))
			}
			Eventually(ctx, evictable).WithTimeout(f.Timeouts.Workload).Should(BeEmpty(), "the pods on the drained node")
			expectServed(worker)
			if !f.Has(tool.NodeCommands) {
				return
			}

			By("stopping " + worker + ", which has them now")
			cordon(false)
			framework.Must(f.Tool.StopNode(ctx, worker))
			expectServed(first)
		})
}

func addonsWithoutFirst(f *framework.Framework) {
	It("multinode/ha-addons: With the first of three control planes stopped, an addon can be enabled and serves.",
		f.Promise(promise.Needs(tool.ControlPlanes, tool.MultiNode, tool.NodeCommands, tool.IngressAddon)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 3, HA: true})
			f.DependOn(tool.IngressAddon)
			first := f.NodeNames(ctx)[0]
			By("stopping " + first + ", and enabling ingress")
			framework.Must(f.Tool.StopNode(ctx, first))
			framework.Must(f.Tool.EnableIngress(ctx, ""))
			address := f.Status(ctx).IngressHTTP
			Expect(probe.Get(ctx, address, f.Timeouts.Request)).To(HavePrefix("404"), "ingress, with the first node stopped")

			By("starting " + first)
			framework.Must(f.Tool.StartNode(ctx, first))
			Expect(probe.Get(ctx, address, f.Timeouts.Request)).To(HavePrefix("404"), "ingress, with the first node back")
			f.ExpectUsable(ctx, 3)
		})
}
