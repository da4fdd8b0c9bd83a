package stopstart

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

func usable(f *framework.Framework) {
	It("stopstart/usable: The moment start returns, first or later, a new pod runs, and its first DNS lookup and Service request succeed.",
		f.Promise(),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.LoadWorkload(ctx)
			expectFirstTryWorks(ctx, f)
			if !f.Has(tool.Restart) {
				return
			}

			// Framework.Restart is not used, because its checks would give the cluster time to become ready.
			f.Stop(ctx)
			f.Start(ctx, tool.StartOptions{})
			expectFirstTryWorks(ctx, f)
		})
}

// expectFirstTryWorks uses the default namespace, since making one waits for the cluster.
func expectFirstTryWorks(ctx context.Context, f *framework.Framework) {
	By("running a pod that makes one DNS lookup and one Service request")
	spec := framework.PodSpec("fetch", "https://kubernetes.default.svc.cluster.local./version")
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.Containers[0].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	spec.DNSConfig = &corev1.PodDNSConfig{Options: []corev1.PodDNSConfigOption{{Name: "attempts", Value: new("1")}}}
	pods := f.API.CoreV1().Pods(metav1.NamespaceDefault)
	pod, err := pods.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "first-try-"}, Spec: spec}, metav1.CreateOptions{})
	framework.Must(err)

	framework.Must(e2epod.WaitForPodCondition(ctx, f.API, pod.Namespace, pod.Name, "finished", f.Timeouts.Workload,
		func(current *corev1.Pod) (bool, error) {
			pod = current
			return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed, nil
		}))
	if pod.Status.Phase == corev1.PodFailed {
		said := pod.Status.Message
		for _, container := range pod.Status.ContainerStatuses {
			if ended := container.State.Terminated; ended != nil {
				said += ended.Message
			}
		}
		Fail("the pod's first request failed: " + strings.TrimSpace(said))
	}

	// A pod that first had to wait for the cluster ran, but not at once.
	events, err := f.API.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod.Name})
	framework.Must(err)
	var setbacks []string
	for _, event := range events.Items {
		if slices.Contains([]string{"FailedScheduling", "NetworkNotReady", "FailedCreatePodSandBox"}, event.Reason) {
			setbacks = append(setbacks, event.Reason+": "+event.Message)
		}
	}
	Expect(setbacks).To(BeEmpty(), "the cluster was not ready for the pod")
}
