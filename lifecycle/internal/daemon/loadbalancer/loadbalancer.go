// Package loadbalancer listens on the host's loopback for each Service of type LoadBalancer.
package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/lifecycle/internal/daemon/forward"
)

const balancedServices = "spec.type=LoadBalancer"

// Controller keeps the listeners.
type Controller struct {
	dial func(ctx context.Context, address string) (net.Conn, error)
	// lifetime outlasts any one watch, so that connections survive a restart of the API.
	lifetime context.Context
	open     map[types.UID]*balancer
}

// balancer has a listener for each of its targets, in their order.
type balancer struct {
	targets   []netip.AddrPort
	listeners []net.Listener
}

// New returns a controller whose connections last until the context ends. dial connects from a node to an address in the cluster.
func New(lifetime context.Context, dial func(ctx context.Context, address string) (net.Conn, error)) *Controller {
	return &Controller{dial: dial, lifetime: lifetime, open: map[types.UID]*balancer{}}
}

// Run keeps the listeners in line with the Services, until its watch ends or a request fails.
func (b *Controller) Run(ctx context.Context, api kubernetes.Interface) error {
	events, err := api.CoreV1().Services("").Watch(ctx, metav1.ListOptions{FieldSelector: balancedServices})
	if err != nil {
		return err
	}
	defer events.Stop()
	for open := true; open; _, open = <-events.ResultChan() {
		if err := b.sync(ctx, api); err != nil {
			return err
		}
	}
	return nil
}

// Describe returns a line for each address that a load balancer has on the host.
func Describe(ctx context.Context, api kubernetes.Interface) (lines []string) {
	// The caller has its own way to tell that the API is down.
	services, _ := api.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: balancedServices})
	for _, service := range services.Items {
		for i, address := range published(service) {
			if targets := targets(service); i < len(targets) {
				lines = append(lines, fmt.Sprintf("%s -> %s/%s:%d", address, service.Namespace, service.Name, targets[i].Port()))
			}
		}
	}
	return lines
}

// targets is empty for a Service that is another controller's.
func targets(service corev1.Service) (list []netip.AddrPort) {
	ip, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil || service.Spec.LoadBalancerClass != nil || (len(service.Status.LoadBalancer.Ingress) > 0 && published(service) == nil) {
		return nil
	}
	for _, port := range service.Spec.Ports {
		if port.Protocol == corev1.ProtocolTCP {
			list = append(list, netip.AddrPortFrom(ip, uint16(port.Port)))
		}
	}
	return list
}

// published returns the loopback addresses in the Service's status.
func published(service corev1.Service) (list []netip.AddrPort) {
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if ip, _ := netip.ParseAddr(ingress.IP); ip.IsLoopback() {
			for _, port := range ingress.Ports {
				list = append(list, netip.AddrPortFrom(ip, uint16(port.Port)))
			}
		}
	}
	return list
}

func (b *Controller) sync(ctx context.Context, api kubernetes.Interface) error {
	services, err := api.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: balancedServices})
	if err != nil {
		return err
	}
	for uid, open := range b.open {
		if !slices.ContainsFunc(services.Items, func(s corev1.Service) bool { return s.UID == uid && slices.Equal(targets(s), open.targets) }) {
			closeAll(open.listeners)
			delete(b.open, uid)
		}
	}
	// Services that had an address go first, so that they get the same one again.
	slices.SortStableFunc(services.Items, func(a, b corev1.Service) int { return cmp.Compare(len(published(b)), len(published(a))) })
	for _, service := range services.Items {
		if slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Protocol != corev1.ProtocolTCP }) && service.Spec.LoadBalancerClass == nil {
			err = errors.Join(err, warn(ctx, api, service.ObjectMeta, "UnsupportedProtocol", "drydock balances only TCP ports"))
		}
		if targets(service) != nil {
			err = errors.Join(err, b.serve(ctx, api, service))
		}
	}
	return err
}

func (b *Controller) serve(ctx context.Context, api kubernetes.Interface, service corev1.Service) (err error) {
	open := b.open[service.UID]
	if open == nil {
		open = &balancer{targets: targets(service)}
		if open.listeners, err = listenOnFirst(ctx, places(open.targets, published(service))); err != nil {
			return err
		}
		b.open[service.UID] = open
		for i, listener := range open.listeners {
			go forward.Proxy(b.lifetime, listener, func(ctx context.Context) (net.Conn, error) { return b.dial(ctx, open.targets[i].String()) })
		}
	}
	// In the default mode, kube-proxy would capture this loopback address on the nodes.
	ingress := corev1.LoadBalancerIngress{IPMode: new(corev1.LoadBalancerIPModeProxy)}
	var moved []string
	for i, listener := range open.listeners {
		address := netip.MustParseAddrPort(listener.Addr().String())
		ingress.IP, ingress.Ports = address.Addr().String(), append(ingress.Ports, corev1.PortStatus{Port: int32(address.Port()), Protocol: corev1.ProtocolTCP})
		if own := open.targets[i].Port(); own != address.Port() {
			moved = append(moved, fmt.Sprintf("port %d is served at %s", own, address))
		}
	}
	status := corev1.LoadBalancerStatus{Ingress: []corev1.LoadBalancerIngress{ingress}}
	if equality.Semantic.DeepEqual(status, service.Status.LoadBalancer) {
		return nil
	}
	service.Status.LoadBalancer = status
	if _, err := api.CoreV1().Services(service.Namespace).UpdateStatus(ctx, &service, metav1.UpdateOptions{}); err != nil || moved == nil {
		return err
	}
	return warn(ctx, api, service.ObjectMeta, "PortMoved", "a port is taken on the host, or needs root: "+strings.Join(moved, ", "))
}

// places lists where to listen, the best first: where it did before, on the Service's own ports, on any.
func places(targets, former []netip.AddrPort) (list [][]netip.AddrPort) {
	at := func(host byte, port func(netip.AddrPort) uint16) (place []netip.AddrPort) {
		for _, target := range targets {
			place = append(place, netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, host}), port(target)))
		}
		return place
	}
	for host := range byte(254) {
		list = append(list, at(host+1, netip.AddrPort.Port))
	}
	if len(former) == len(targets) {
		// Former ports that differ from the Service's own were a last resort or are out of date, so they rank low.
		rank := len(list)
		if slices.EqualFunc(former, targets, func(a, b netip.AddrPort) bool { return a.Port() == b.Port() }) {
			rank = 0
		}
		list = slices.Insert(list, rank, former)
	}
	return append(list, at(1, func(netip.AddrPort) uint16 { return 0 }))
}

func listenOnFirst(ctx context.Context, places [][]netip.AddrPort) (listeners []net.Listener, err error) {
	for _, place := range places {
		for _, address := range place {
			var listener net.Listener
			if listener, err = forward.Listen(ctx, address); err != nil {
				break
			}
			listeners = append(listeners, listener)
		}
		if err == nil {
			return listeners, nil
		}
		closeAll(listeners)
		listeners = nil
	}
	return nil, err
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

// warn leaves one event for each object and reason, where "kubectl describe" shows it.
func warn(ctx context.Context, api kubernetes.Interface, object metav1.ObjectMeta, reason, message string) error {
	_, err := api.CoreV1().Events(object.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: string(object.UID) + "." + strings.ToLower(reason)},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: object.Namespace, Name: object.Name, UID: object.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, Source: corev1.EventSource{Component: "drydock"},
		FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
