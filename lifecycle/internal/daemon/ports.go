package lifecycle

import (
	"context"
	"maps"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (c *cluster) openPorts(ctx context.Context) error {
	proxy, err := c.proxy()
	if err != nil {
		return err
	}
	var tunnels []forward.Tunnel
	routes := map[string]forward.Route{}
	route := func(port uint16, numbers ...int) forward.Route {
		route := forward.Route{Machine: c.machine(numbers[0]), NodePort: port}
		for _, number := range numbers[1:] {
			route.Others = append(route.Others, c.machine(number))
		}
		return route
	}
	add := func(name string, route forward.Route) {
		route.HostPort = c.state.Ports[name]
		routes[name] = route
	}
	for _, port := range c.state.Spec.Ports {
		own := route(port.Node, c.state.Spec.Nodes...)
		own.Exact = port.Host
		routes[userRoute(port)] = own
	}
	for _, number := range c.state.Spec.Nodes {
		add(sshRoute(c.machine(number).Name), route(drivers.SSHPort, number))
		for port, target := range proxy.Tunnels {
			tunnels = append(tunnels, forward.Tunnel{Machine: c.machine(number), NodePort: port, Target: target})
		}
	}
	if !c.state.Spec.NoKubernetes {
		add(apiRoute, route(kubeadm.APIPort, c.state.Spec.ControlPlanes()...))
		// Open with or without the addon, for a controller of the user's own. The addon's can move to any node.
		numbers := []int{spec.FirstNode}
		if _, enabled := c.state.Spec.Addon(spec.Ingress); enabled {
			numbers = c.state.Spec.Nodes
		}
		for name, port := range map[string]uint16{httpRoute: 80, httpsRoute: 443} {
			ingress := route(port, numbers...)
			ingress.InOrder = true
			add(name, ingress)
		}
	}
	ports, err := c.forwarder().Ensure(ctx, c.ForwardCommand(c.stored.Name), forward.Plan{Routes: routes, Tunnels: tunnels})
	if err != nil || maps.Equal(ports, c.state.Ports) {
		return err
	}
	for name, port := range ports {
		if former := c.state.Ports[name]; former != 0 && former != port {
			c.Progress.Note("port %d is taken; %s moves to %d", former, name, port)
		}
	}
	c.state.Ports = ports
	return c.save()
}
