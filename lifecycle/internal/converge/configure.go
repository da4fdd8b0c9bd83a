package converge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/netpolicy"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/phases"
	"github.com/drydock/drydock/lifecycle/internal/shutdown"
	"github.com/drydock/drydock/lifecycle/internal/storage"
)

// configure brings the API's objects in line with the spec. It reports whether pods
// of kube-proxy or CoreDNS are being replaced, so that old ones may still serve for a moment.
func configure(ctx context.Context, c *instance.Cluster, view diagnose.Cluster, objects dynamic.Interface, plan kubeadm.Plan) (rollingOut bool, err error) {
	runner := phases.Runner{Spec: c.State.Spec, Plan: plan, View: view, Objects: objects, Progress: c.Progress}
	applied, err := runner.Applied(ctx)
	if apierrors.IsForbidden(err) {
		if err := checkSameCluster(ctx, c, view.ControlPlane()); err != nil {
			return false, err
		}
		// kubeadm grants the administrator's rights in whichever phase runs first.
		err = kubeadm.RunPhase(ctx, view.ControlPlane(), "upload-config/kubeadm")
	}
	if err != nil {
		return false, err
	}
	// These two come first, since pods on a node that is gone or off would hold up a rollout.
	for _, number := range c.State.Retired {
		if err := forgetNode(ctx, c.Progress, view, c.Machine(number).Name); err != nil {
			return false, err
		}
	}
	if err := markStopped(ctx, c, view); err != nil {
		return false, err
	}
	if err := storage.EnsureClass(ctx, view.API); err != nil {
		return false, err
	}
	if c.State.Spec.EnforcesNetworkPolicy() {
		if err := netpolicy.Grant(ctx, view.API); err != nil {
			return false, err
		}
	}
	return runner.Sync(ctx, applied)
}

// forgetNode removes a deleted node from the API, with its pods, its volumes and their claims.
func forgetNode(ctx context.Context, report *progress.Reporter, view diagnose.Cluster, name string) error {
	core := view.API.CoreV1()
	volumes, err := storage.VolumesOn(ctx, view.API, name)
	if err != nil {
		return err
	}
	if claims := storage.Claims(volumes); claims != nil {
		report.Note("deleting the claims whose data was on %s: %s", name, strings.Join(claims, ", "))
	}
	if err := storage.Forget(ctx, view.API, volumes); err != nil {
		return err
	}
	if err := core.Nodes().Delete(ctx, name, metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	// Kubernetes would delete the pods only after a minute.
	pods, err := core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); apiclient.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return view.Waiter.For(ctx, "the volumes of "+name+" to be released", func(ctx context.Context) error {
		left, err := storage.VolumesOn(ctx, view.API, name)
		if i := slices.IndexFunc(left, func(pv corev1.PersistentVolume) bool { return pv.Status.Phase == corev1.VolumeBound }); i >= 0 {
			return fmt.Errorf("%s is still bound", left[i].Name)
		}
		return err
	})
}

// markStopped is for the nodes that stay off, which the API may remember as Ready.
func markStopped(ctx context.Context, c *instance.Cluster, view diagnose.Cluster) error {
	others := slices.DeleteFunc(slices.Clone(c.State.Spec.Nodes), func(number int) bool {
		return slices.ContainsFunc(view.Nodes, func(n *node.Node) bool { return n.Name == c.Machine(number).Name })
	})
	found, err := c.Inspect(ctx, others)
	if err != nil {
		return err
	}
	for number, status := range found {
		if status.State == drivers.Stopped || status.State == drivers.Absent {
			if _, err := shutdown.MarkStopped(ctx, view.API, c.Machine(number).Name); err != nil {
				return err
			}
		}
	}
	return nil
}
