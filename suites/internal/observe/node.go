package observe

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"
	admission "k8s.io/pod-security-admission/api"

	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/suites/internal/framework"
)

// OnNode runs the workload's binary in a privileged pod on the node's own network, and returns its output. So
// it needs no binary of the node's. It waits for that pod, and returns an error only if the command fails.
func OnNode(ctx context.Context, f *framework.Framework, node string, args ...string) (string, error) {
	ginkgo.GinkgoHelper()
	var pod string
	// After a restart, the API has a pod's old status until the kubelet has looked at it.
	gomega.Eventually(ctx, func() error {
		pod = inspector(ctx, f, node)
		_, err := Exec(ctx, f, pod, "dial", "")
		return err
	}).WithTimeout(f.Timeouts.Workload).Should(gomega.Succeed(), "a command in a pod on %s", node)
	return Exec(ctx, f, pod, args...)
}

// inspector returns the name of the node's privileged pod, and creates one if none is left.
func inspector(ctx context.Context, f *framework.Framework, node string) string {
	ginkgo.GinkgoHelper()
	pods := f.API.CoreV1().Pods(f.Namespace(ctx))
	found, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=inspector", FieldSelector: "spec.nodeName=" + node + ",status.phase!=Failed,status.phase!=Succeeded"})
	framework.Must(err)
	if len(found.Items) > 0 {
		return found.Items[0].Name
	}
	f.LoadWorkload(ctx)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "inspector-", Labels: map[string]string{"app": "inspector"}}, Spec: framework.PodSpec("idle")}
	pod.Spec.NodeName, pod.Spec.HostNetwork, pod.Spec.Tolerations = node, true, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	pod.Spec.Containers[0].SecurityContext = e2epod.GenerateContainerSecurityContext(admission.LevelPrivileged)
	pod, err = pods.Create(ctx, pod, metav1.CreateOptions{})
	framework.Must(err)
	return pod.Name
}

// Exec runs the workload's binary in a pod of the spec's namespace, as kubectl exec does.
func Exec(ctx context.Context, f *framework.Framework, pod string, args ...string) (string, error) {
	request := f.API.CoreV1().RESTClient().Post().Namespace(f.Namespace(ctx)).Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: append([]string{workload.Binary}, args...), Stdout: true, Stderr: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(f.Config, http.MethodPost, request.URL())
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	var stdout, stderr strings.Builder
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr}); err != nil {
		if ctx.Err() != nil {
			return "", err // The stream may still be writing to the buffers.
		}
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), nil
}
