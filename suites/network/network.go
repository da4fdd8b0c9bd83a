// Package network checks the connections between the host and the cluster.
package network

import (
	"cmp"
	"context"
	"fmt"
	"net"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/fakeservices"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
)

// Promises returns the promises of this family.
func Promises() []framework.Promise {
	return []framework.Promise{{
		ID: "network/ports", Level: reports.Extended, Needs: []tool.Feature{tool.Ports, tool.Restart}, Check: ports,
		Text: "A port of the host can be forwarded to a NodePort of an existing cluster, survives a restart, and can be closed. One that is taken is refused by number.",
	}, {
		ID: "network/load-balancer", Level: reports.Extended, Needs: []tool.Feature{tool.LoadBalancers, tool.Restart}, Check: loadBalancer,
		Text: "With no further command, the host reaches each of two LoadBalancer Services on one port at the address in its status, also after a restart, until it is deleted.",
	}, {
		ID: "network/host-name", Level: reports.Extended, Needs: []tool.Feature{tool.HostName, tool.TestHost}, Check: hostName, Alone: true,
		Text: "Pods reach a server on the host by a name.",
	}}
}

func expose(ctx context.Context, f *framework.Framework, app string, kind corev1.ServiceType, port int) *corev1.Service {
	GinkgoHelper()
	service, err := f.API.CoreV1().Services(f.Namespace(ctx)).Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: corev1.ServiceSpec{
		Type: kind, Selector: map[string]string{"app": app}, Ports: []corev1.ServicePort{{Port: int32(port), TargetPort: intstr.FromInt32(workload.Port)}},
	}}, metav1.CreateOptions{})
	framework.Must(err)
	return service
}

func expectClosed(ctx context.Context, f *framework.Framework, address string) {
	GinkgoHelper()
	Eventually(ctx, func() error {
		_, err := probe.Get(ctx, address, f.Timeouts.Request)
		return err
	}).WithTimeout(f.Timeouts.Propagation).Should(MatchError(ContainSubstring("refused")), "at %s on the host", address)
}

func ports(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{})
	f.LoadWorkload(ctx)
	pod := f.RunPod(ctx, "web", f.NodeNames(ctx)[0], nil)
	nodePort, port := expose(ctx, f, "web", corev1.ServiceTypeNodePort, 80).Spec.Ports[0].NodePort, f.FreePort(ctx)
	options, address := tool.StartOptions{Port: fmt.Sprint(port, ":", nodePort)}, probe.Loopback(port)

	By("asking for a port that is taken")
	other, err := new(net.ListenConfig).Listen(ctx, "tcp4", address)
	framework.Arrange(err)
	Expect(f.Tool.Start(ctx, options)).To(MatchError(MatchRegexp(`\n.*%d`, port)))
	framework.Arrange(other.Close())

	process := pod.Ask(ctx, "/process")
	f.Start(ctx, options)
	f.ExpectAnswer(ctx, address, "web")
	framework.Same("the pod's process after the port was added", process, pod.Ask(ctx, "/process"))
	f.Restart(ctx)
	f.ExpectAnswer(ctx, address, "web")
	f.Start(ctx, tool.StartOptions{UnsetPort: fmt.Sprint(port)})
	expectClosed(ctx, f, address)
}

func loadBalancer(ctx context.Context, f *framework.Framework) {
	f.Start(ctx, tool.StartOptions{Nodes: f.NodesUpTo(2)})
	f.LoadWorkload(ctx)
	port, nodes, addresses := f.FreePort(ctx), f.NodeNames(ctx), map[string]string{}
	for i, app := range []string{"shop", "blog"} {
		By("exposing " + app)
		f.RunPod(ctx, app, nodes[i%len(nodes)], nil)
		expose(ctx, f, app, corev1.ServiceTypeLoadBalancer, port)
		addresses[app] = balancerAddress(ctx, f, app)
		f.ExpectAnswer(ctx, addresses[app], app)
	}
	f.Restart(ctx)
	for app, address := range addresses {
		f.ExpectAnswer(ctx, address, app)
		framework.Same("the address of "+app+" after a restart", address, balancerAddress(ctx, f, app))
	}
	By("deleting one")
	framework.Must(f.API.CoreV1().Services(f.Namespace(ctx)).Delete(ctx, "shop", metav1.DeleteOptions{}))
	expectClosed(ctx, f, addresses["shop"])
	f.ExpectAnswer(ctx, addresses["blog"], "blog")
}

func balancerAddress(ctx context.Context, f *framework.Framework, name string) (address string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		service, err := f.API.CoreV1().Services(f.Namespace(ctx)).Get(ctx, name, metav1.GetOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(service.Status.LoadBalancer.Ingress).NotTo(BeEmpty(), "the Service %s has no external address", name)
		ingress, port := service.Status.LoadBalancer.Ingress[0], service.Spec.Ports[0].Port
		if len(ingress.Ports) > 0 {
			port = ingress.Ports[0].Port
		}
		address = net.JoinHostPort(cmp.Or(ingress.IP, ingress.Hostname), fmt.Sprint(port))
	}).WithTimeout(f.Timeouts.Propagation).Should(Succeed())
	return address
}

func hostName(ctx context.Context, f *framework.Framework) {
	port := fakeservices.WebOnHost(ctx)
	f.Start(ctx, tool.StartOptions{Outside: tool.Online})
	f.LoadWorkload(ctx)
	status := f.Status(ctx)
	pod := f.RunPod(ctx, "client", status.Nodes[0].Name, nil)
	framework.Same("the host's answer", fakeservices.Greeting, pod.Ask(ctx, "/fetch", "url", fmt.Sprintf("http://%s:%d", status.HostName, port)))
}
