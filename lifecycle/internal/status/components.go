package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"

	"github.com/drydock/drydock/lifecycle/internal/addons"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// ComponentStatus is one of the things that a running node must have, as observed.
type ComponentStatus struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
	// Cause says why it is not healthy.
	Cause string `json:"cause"`
}

const kubeletName = "kubelet"

type componentCheck struct {
	name  string
	check func(context.Context) error
}

func (c *cluster) observeComponents(ctx context.Context, n *node.Node, view diagnose.Cluster) []ComponentStatus {
	// Longer than a health request, so that a frozen component is named as such.
	ctx, cancel := context.WithTimeout(ctx, 2*c.slowed(statusTimeout))
	defer cancel()
	checks := c.componentChecks(n, view)
	statuses := make([]ComponentStatus, len(checks))
	var group sync.WaitGroup
	for i, component := range checks {
		group.Go(func() {
			statuses[i] = ComponentStatus{Name: component.name, Healthy: true}
			if err := component.check(ctx); err != nil {
				statuses[i] = ComponentStatus{Name: component.name, Cause: err.Error()}
			}
		})
	}
	group.Wait()
	return statuses
}

func (c *cluster) componentChecks(n *node.Node, view diagnose.Cluster) (checks []componentCheck) {
	add := func(name string, check func(context.Context) error) {
		checks = append(checks, componentCheck{name, check})
	}
	add("disk", func(ctx context.Context) error { return checkNodeSpace(ctx, n) })
	add("containerd", func(ctx context.Context) error {
		_, err := n.Containers(ctx, func(_, _ map[string]string) bool { return false })
		return err
	})
	add(kubeletName, func(ctx context.Context) error {
		if err := n.Healthy(ctx, kubeadm.KubeletHealth); err != nil {
			return fmt.Errorf("%w; %s", err, n.KubeletState(ctx))
		}
		return nil
	})
	if c.reach().services {
		add("kube-proxy", func(ctx context.Context) error {
			plan, err := kubeadm.NewPlan(c.state.Spec, c.stored.Name, n.Identity, netip.Addr{})
			if err != nil {
				return err
			}
			return podHealth(ctx, n, node.WithLabel("k8s-app", "kube-proxy"), plan.KubeProxyHealth)
		})
	}
	if !n.ControlPlane {
		return checks
	}
	for _, pod := range kubeadm.ControlPlanePods() {
		add(pod.Name, func(ctx context.Context) error {
			if err := pod.ReadInstalled(ctx, n); err != nil {
				return err
			}
			return podHealth(ctx, n, node.WithAnnotation(kubeadm.RevisionKey, pod.Revision), pod.Health)
		})
	}
	// The first node stands for the cluster's own.
	if n.Name != c.stored.Name {
		return checks
	}
	deployment := func(name string) {
		add(name, func(ctx context.Context) error {
			if view.API == nil {
				return errors.New("unknown while the API server does not answer")
			}
			return view.Deployment(ctx, name)
		})
	}
	if c.reach().dns {
		deployment("coredns")
	}
	for _, addon := range c.state.Spec.Addons {
		deployment(addons.Named(addon.Name).Deployment)
	}
	return checks
}

func podHealth(ctx context.Context, n *node.Node, match node.PodMatch, url string) error {
	switch container, err := n.Container(ctx, match); {
	case err != nil:
		return err
	case container.Exited:
		return fmt.Errorf("it has ended with %s", n.LastWords(ctx, container))
	case !container.Running:
		return errors.New("it is not running")
	}
	return n.Healthy(ctx, url)
}
