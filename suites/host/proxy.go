package host

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/outside"
)

func proxy(ctx context.Context, lab *harness.Lab) {
	p := outside.NewProxy(ctx)
	lab.Sandbox.Env = append(lab.Sandbox.Env, "NO_PROXY=", "no_proxy=", "HTTP_PROXY="+p.URL, "HTTPS_PROXY="+p.URL, "http_proxy="+p.URL, "https_proxy="+p.URL)
	nodes := lab.NodesUpTo(2)
	lab.Start(ctx, tool.StartOptions{Nodes: nodes, Outside: tool.Online, Ingress: true})
	lab.Serve(ctx, nodes, "web")
	lab.Restart(ctx)
	lab.ExpectServing(ctx, "web", nodes)

	// No resolver knows the name, so the proxy is the only way.
	const host = "registry" + outside.Domain
	registry := outside.NewRegistry(ctx, lab, host, lab.Workload, 0)
	for _, node := range lab.NodeNames(ctx) {
		By("pulling an image on " + node)
		spec := harness.PodSpec("serve", "pulled")
		spec.NodeName, spec.Containers[0].Image, spec.Containers[0].ImagePullPolicy = node, registry.Image, corev1.PullAlways
		pod, err := lab.API.CoreV1().Pods(lab.Namespace(ctx)).Create(ctx,
			&corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pulled-"}, Spec: spec}, metav1.CreateOptions{})
		harness.Must(err)
		harness.Must(e2epod.WaitTimeoutForPodRunningInNamespace(ctx, lab.API, pod.Name, pod.Namespace, lab.Timeouts.Workload))
		// This is a request from the API server to the kubelet.
		_, err = e2epod.GetPodLogs(ctx, lab.API, pod.Namespace, pod.Name, spec.Containers[0].Name)
		harness.Must(err)
	}
	harness.Same("what was asked of the proxy", []string{fmt.Sprint(host, ":", registry.Address.Port())}, p.Hosts())
}
