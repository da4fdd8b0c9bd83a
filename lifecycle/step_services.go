package lifecycle

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

const kubeProxyPods = "k8s-app=kube-proxy"

// reach is how far a new pod can get, given what the user left out.
type reach struct{ network, services, dns bool }

func (c *cluster) reach() reach {
	s := c.state.Spec
	network := s.CNI != spec.CNINone
	services := !s.Options.Skips(spec.PhaseKubeProxy)
	// CoreDNS is a pod behind a Service.
	return reach{network: network, services: services, dns: network && services && !s.Options.Skips(spec.PhaseCoreDNS)}
}

func (r *run) startServices(ctx context.Context) error {
	r.sendProbesAhead(ctx)
	if r.reach().services {
		if err := each(ctx, r.nodes, r.awaitKubeProxy); err != nil {
			return err
		}
	}
	if !r.reach().dns {
		return nil
	}
	return r.await(ctx, r.lead(), "CoreDNS", func(ctx context.Context) error { return r.diagnose().Deployment(ctx, "coredns") })
}

func (r *run) awaitKubeProxy(ctx context.Context, n *node.Node) error {
	return r.await(ctx, n, "kube-proxy on "+n.Name, r.rehearsing(func(ctx context.Context) error {
		pods, err := r.diagnose().Pods(ctx, kubeProxyPods)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if pod.Spec.NodeName == n.Name && pod.Annotations[kubeadm.RevisionKey] == r.plan.KubeProxyRevision {
				if _, err := r.diagnose().Running(ctx, &pod); err != nil {
					return err
				}
				return n.Healthy(ctx, r.plan.KubeProxyHealth)
			}
		}
		return errors.New("the node has no pod with the current configuration yet")
	}, func(ctx context.Context) error {
		set, err := r.api.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
		if err != nil || set.Status.UpdatedNumberScheduled >= set.Status.DesiredNumberScheduled {
			return err
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "kube-proxy-", Labels: set.Spec.Template.Labels}, Spec: set.Spec.Template.Spec}
		_, err = r.api.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}))
}

// removePods ends the pods of a deleted controller. The garbage collector
// would too, but only once it has synced, which takes long after a start.
func (r *run) removePods(ctx context.Context, selector string) error {
	pods, sets := r.api.CoreV1().Pods(metav1.NamespaceSystem), r.api.AppsV1().ReplicaSets(metav1.NamespaceSystem)
	matching := metav1.ListOptions{LabelSelector: selector}
	return r.waiter().For(ctx, "the pods "+selector+" to end", func(ctx context.Context) error {
		if err := sets.DeleteCollection(ctx, metav1.DeleteOptions{}, matching); err != nil {
			return err
		}
		list, err := pods.List(ctx, matching)
		if err != nil || len(list.Items) == 0 {
			return err
		}
		return errors.Join(fmt.Errorf("pod %s is still there", list.Items[0].Name), pods.DeleteCollection(ctx, metav1.DeleteOptions{}, matching))
	})
}
