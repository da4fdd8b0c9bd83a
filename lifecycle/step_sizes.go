package lifecycle

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// reservation is what a node's kubelet should keep from the scheduler, and what it is started with for now.
type reservation struct{ wanted, present kubeadm.Reservation }

func (c *cluster) reserve(ctx context.Context, n *node.Node) (r reservation, err error) {
	if c.traits.SharesKernel {
		r.wanted, r.present, err = kubeadm.Reserve(ctx, c.state.Spec, n)
	}
	return r, err
}

// shrink has a node offer less than it did, once the API has shown that its pods fit.
func (r *run) shrink(ctx context.Context, n *node.Node) error {
	reserved := &r.reservations[slices.Index(r.nodes, n)]
	if reserved.present == reserved.wanted {
		return nil
	}
	if err := r.checkFit(ctx, r.api, n.Name); err != nil {
		return err
	}
	reserved.present = reserved.wanted
	return r.syncKubelet(ctx, n)
}

func (c *cluster) checkFit(ctx context.Context, api kubernetes.Interface, nodeName string) error {
	pods, err := api.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + nodeName})
	if err != nil {
		return err
	}
	return kubeadm.CheckFit(c.state.Spec, nodeName, pods.Items)
}

// checkSizes refuses, before anything changes, to make a node of a running cluster too small for its pods.
func (c *cluster) checkSizes(ctx context.Context) error {
	s := c.state.Spec
	if usesExisting(c.backend) || s.Options.Values("kubelet.system-reserved") != nil {
		return nil
	}
	running, err := c.running(ctx)
	if err != nil {
		return err
	}
	_, api, apiErr := c.reachAPI(ctx, c.controlPlanesAmong(running))
	if apiErr != nil {
		return ctx.Err()
	}
	objects, err := listNodesOnce(ctx, api)
	if err != nil {
		return err
	}
	return each(ctx, objects, func(ctx context.Context, object corev1.Node) error {
		if offered := object.Status.Allocatable; offered.Cpu().Value() <= int64(s.CPUs) && offered.Memory().Value()>>20 <= int64(s.MemoryMiB) {
			return nil
		}
		return c.checkFit(ctx, api, object.Name)
	})
}
