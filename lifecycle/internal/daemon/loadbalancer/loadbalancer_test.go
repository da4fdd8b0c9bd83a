package loadbalancer

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock/drydock/lifecycle/internal/daemon/forward"
)

func TestATakenPortMovesToAnotherAddressOrPort(t *testing.T) {
	other, err := forward.Listen(t.Context(), netip.MustParseAddrPort("127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	taken := netip.MustParseAddrPort(other.Addr().String())
	listeners, err := listenOnFirst(t.Context(), places([]netip.AddrPort{taken}, []netip.AddrPort{taken}))
	defer closeAll(listeners)
	if err != nil || len(listeners) != 1 {
		t.Fatalf("%d listeners: %v", len(listeners), err)
	}
	if got := netip.MustParseAddrPort(listeners[0].Addr().String()); got == taken || !got.Addr().IsLoopback() {
		t.Errorf("it listens on %s", got)
	}
}

func TestAnotherControllersServiceIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		class  *string
		status string
		ours   bool
	}{"new": {ours: true}, "ours": {status: "127.0.0.2", ours: true}, "with a class": {class: new("other")}, "with an address": {status: "192.0.2.1"}} {
		service := corev1.Service{Spec: corev1.ServiceSpec{
			ClusterIP: "10.96.0.5", LoadBalancerClass: c.class, Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}},
		}}
		if c.status != "" {
			service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: c.status, Ports: []corev1.PortStatus{{Port: 80}}}}
		}
		if got := targets(service); (got != nil) != c.ours {
			t.Errorf("%s: the targets are %v", name, got)
		}
	}
}
