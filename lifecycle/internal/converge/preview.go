package converge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/client-go/dynamic"

	"github.com/drydock/drydock/lifecycle/internal/addons"
	"github.com/drydock/drydock/lifecycle/internal/controlplane"
	"github.com/drydock/drydock/lifecycle/internal/daemon"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/phases"
	"github.com/drydock/drydock/lifecycle/spec"
)

// WouldRestart returns the components on the running nodes that Run would restart for reasons that a comparison of two
// specs does not show, such as a new proxy or an expiring certificate. It asks what the steps ask, and changes nothing.
func WouldRestart(ctx context.Context, c *instance.Cluster, numbers []int, upgrading bool) (names []string, err error) {
	nodes, err := c.ConnectAll(ctx, numbers)
	defer instance.CloseAll(nodes)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(nodes, func(n *node.Node) bool { return n.Paused }) {
		return nil, errors.New("it is paused")
	}
	plan, err := controlplane.Render(ctx, c, nodes[0])
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		components, err := restartsOn(ctx, c.State.Spec, plan, n, upgrading)
		for _, component := range components {
			names = append(names, string(component))
		}
		if err != nil {
			return names, err
		}
	}
	workloads, err := restartsInAPI(ctx, c, plan, c.ControlPlanesAmong(numbers))
	return append(names, workloads...), err
}

func restartsOn(ctx context.Context, s spec.Spec, plan kubeadm.Plan, n *node.Node, upgrading bool) (components []spec.Component, err error) {
	proxy, proxyErr := daemon.Proxy(s)
	script, scriptErr := n.ReadFile(ctx, node.ProxyScript)
	stale, kubeletErr := kubeadm.KubeletIsStale(ctx, s, n)
	if err := cmp.Or(proxyErr, scriptErr, kubeletErr); err != nil {
		return nil, err
	}
	if !bytes.Equal(script, proxyScript(proxy, s.Options, n)) {
		components = append(components, "containerd")
	}
	if stale {
		components = append(components, spec.Kubelet)
	}
	if !n.ControlPlane {
		if expire, err := kubeadm.CredentialsExpire(ctx, n); err != nil || !expire {
			return components, err
		}
		return append(components, spec.Kubelet), nil
	}
	if upgrading {
		// Only the new kubeadm could say whether it renders etcd as the old one does. The other components restart anyway.
		return append(components, spec.Etcd), nil
	}
	static, err := controlplane.WouldRestart(ctx, plan, n)
	return append(components, static...), err
}

func restartsInAPI(ctx context.Context, c *instance.Cluster, plan kubeadm.Plan, controlPlanes []int) ([]string, error) {
	config, api, err := c.ReachAPI(ctx, controlPlanes)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	names, err := phases.Runner{Spec: c.State.Spec, Plan: plan, View: c.View(nil, api), Objects: objects}.WouldRestart(ctx)
	if err != nil {
		return names, err
	}
	for _, addon := range c.State.Spec.Addons {
		if restarts, err := addons.Named(addon.Name).WouldRestart(ctx, objects, addonImage(addon)); err != nil {
			return names, err
		} else if restarts {
			names = append(names, addon.Name)
		}
	}
	return names, nil
}
