// Package network checks the ways between the host and the cluster.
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
	"github.com/drydock/drydock/internal/fixtures/workload"
	"github.com/drydock/drydock/internal/reports"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/outside"
	"github.com/drydock/drydock/internal/suites/witness"
)

// Promises returns the family.
func Promises() []harness.Promise {
	return []harness.Promise{{
		ID: "network/ports", Level: reports.Extended, Needs: []tool.Feature{tool.Ports, tool.Restart}, Check: ports,
		Text: "A port of the host can be led to a NodePort of an existing cluster, survives a restart, and can be closed. One that is taken is refused by number.",
	}, {
		ID: "network/load-balancer", Level: reports.Extended, Needs: []tool.Feature{tool.LoadBalancers, tool.Restart}, Check: loadBalancer,
		Text: "With no further command, the host reaches each of two LoadBalancer Services on one port at the address in its status, also after a restart, until it is deleted.",
	}, {
		ID: "network/host-name", Level: reports.Extended, Needs: []tool.Feature{tool.HostName, tool.TestHost}, Check: hostName, Alone: true,
		Text: "Pods reach a server on the host by a name.",
	}}
}

func expose(ctx context.Context, lab *harness.Lab, app string, kind corev1.ServiceType, port int) *corev1.Service {
	GinkgoHelper()
	service, err := lab.API.CoreV1().Services(lab.Namespace(ctx)).Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: corev1.ServiceSpec{
		Type: kind, Selector: map[string]string{"app": app}, Ports: []corev1.ServicePort{{Port: int32(port), TargetPort: intstr.FromInt32(workload.Port)}},
	}}, metav1.CreateOptions{})
	harness.Must(err)
	return service
}

func expectClosed(ctx context.Context, lab *harness.Lab, address string) {
	GinkgoHelper()
	Eventually(ctx, func() error {
		_, err := witness.Get(ctx, address, lab.Timeouts.Request)
		return err
	}).WithTimeout(lab.Timeouts.Propagation).Should(MatchError(ContainSubstring("refused")), "at %s on the host", address)
}

func ports(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{})
	lab.LoadWorkload(ctx)
	pod := lab.RunPod(ctx, "web", lab.NodeNames(ctx)[0], nil)
	nodePort, port := expose(ctx, lab, "web", corev1.ServiceTypeNodePort, 80).Spec.Ports[0].NodePort, lab.FreePort(ctx)
	options, address := tool.StartOptions{Port: fmt.Sprint(port, ":", nodePort)}, witness.Loopback(port)

	By("asking for a port that is taken")
	other, err := new(net.ListenConfig).Listen(ctx, "tcp4", address)
	harness.Arrange(err)
	Expect(lab.Tool.Start(ctx, options)).To(MatchError(MatchRegexp(`\n.*%d`, port)))
	harness.Arrange(other.Close())

	process := pod.Ask(ctx, "/process")
	lab.Start(ctx, options)
	lab.ExpectAnswer(ctx, address, "web")
	harness.Same("the pod's process after the port was added", process, pod.Ask(ctx, "/process"))
	lab.Restart(ctx)
	lab.ExpectAnswer(ctx, address, "web")
	lab.Start(ctx, tool.StartOptions{UnsetPort: fmt.Sprint(port)})
	expectClosed(ctx, lab, address)
}

func loadBalancer(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: lab.NodesUpTo(2)})
	lab.LoadWorkload(ctx)
	port, nodes, addresses := lab.FreePort(ctx), lab.NodeNames(ctx), map[string]string{}
	for i, app := range []string{"shop", "blog"} {
		By("exposing " + app)
		lab.RunPod(ctx, app, nodes[i%len(nodes)], nil)
		expose(ctx, lab, app, corev1.ServiceTypeLoadBalancer, port)
		addresses[app] = balancerAddress(ctx, lab, app)
		lab.ExpectAnswer(ctx, addresses[app], app)
	}
	lab.Restart(ctx)
	for app, address := range addresses {
		lab.ExpectAnswer(ctx, address, app)
		harness.Same("the address of "+app+" after a restart", address, balancerAddress(ctx, lab, app))
	}
	By("deleting one")
	harness.Must(lab.API.CoreV1().Services(lab.Namespace(ctx)).Delete(ctx, "shop", metav1.DeleteOptions{}))
	expectClosed(ctx, lab, addresses["shop"])
	lab.ExpectAnswer(ctx, addresses["blog"], "blog")
}

func balancerAddress(ctx context.Context, lab *harness.Lab, name string) (address string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		service, err := lab.API.CoreV1().Services(lab.Namespace(ctx)).Get(ctx, name, metav1.GetOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(service.Status.LoadBalancer.Ingress).NotTo(BeEmpty(), "the Service %s has no external address", name)
		ingress, port := service.Status.LoadBalancer.Ingress[0], service.Spec.Ports[0].Port
		if len(ingress.Ports) > 0 {
			port = ingress.Ports[0].Port
		}
		address = net.JoinHostPort(cmp.Or(ingress.IP, ingress.Hostname), fmt.Sprint(port))
	}).WithTimeout(lab.Timeouts.Propagation).Should(Succeed())
	return address
}

func hostName(ctx context.Context, lab *harness.Lab) {
	port := outside.WebOnHost(ctx)
	lab.Start(ctx, tool.StartOptions{Outside: tool.Online})
	lab.LoadWorkload(ctx)
	status := lab.Status(ctx)
	pod := lab.RunPod(ctx, "client", status.Nodes[0].Name, nil)
	harness.Same("the host's answer", outside.Greeting, pod.Ask(ctx, "/fetch", "url", fmt.Sprintf("http://%s:%d", status.HostName, port)))
}
