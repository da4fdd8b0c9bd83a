package host

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/fakeservices"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func proxy(f *framework.Framework) {
	It("host/proxy: With proxy variables set and no NO_PROXY, no cluster-internal request reaches the proxy, and image pulls do, even when it listens on the host's loopback.",
		f.Promise(promise.Needs(tool.TestHost, tool.Restart, tool.IngressAddon)),
		func(ctx context.Context) {
			p := fakeservices.NewProxy(ctx)
			f.Sandbox.Env = append(f.Sandbox.Env, "NO_PROXY=", "no_proxy=", "HTTP_PROXY="+p.URL, "HTTPS_PROXY="+p.URL, "http_proxy="+p.URL, "https_proxy="+p.URL)
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes, Outside: tool.Online, Ingress: true})
			f.Serve(ctx, nodes, "web")
			f.Restart(ctx)
			f.ExpectServing(ctx, "web", nodes)

			// No resolver knows the name, so the registry can be reached only through the proxy.
			const host = "registry" + fakeservices.Domain
			registry := fakeservices.NewRegistry(ctx, f, host, f.Workload, 0)
			for _, node := range f.NodeNames(ctx) {
				By("pulling an image on " + node)
				spec := framework.PodSpec("serve", "pulled")
				spec.NodeName, spec.Containers[0].Image, spec.Containers[0].ImagePullPolicy = node, registry.Image, corev1.PullAlways
				pod, err := f.API.CoreV1().Pods(f.Namespace(ctx)).Create(ctx,
					&corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pulled-"}, Spec: spec}, metav1.CreateOptions{})
				framework.Must(err)
				framework.Must(e2epod.WaitTimeoutForPodRunningInNamespace(ctx, f.API, pod.Name, pod.Namespace, f.Timeouts.Workload))
				// This is a request from the API server to the kubelet.
				_, err = e2epod.GetPodLogs(ctx, f.API, pod.Namespace, pod.Name, spec.Containers[0].Name)
				framework.Must(err)
			}
			framework.Same("what was asked of the proxy", []string{fmt.Sprint(host, ":", registry.Address.Port())}, p.Hosts())
		})
}
