package controlplane

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// ReleaseLeases frees the leases of a controller manager and a scheduler that have been restarted since they led.
// Their successors would otherwise wait 15 s for each to expire. That is also all that a failure costs, so none is reported.
func (s Set) ReleaseLeases(ctx context.Context, api kubernetes.Interface) {
	if !s.spec.HA() {
		return
	}
	leases := api.CoordinationV1().Leases(metav1.NamespaceSystem)
	for _, p := range s.Nodes {
		for _, pod := range p.clients() {
			container, err := p.Container(ctx, node.WithAnnotation(kubeadm.RevisionKey, pod.Revision))
			if err != nil || !container.Running {
				continue
			}
			if lease, err := leases.Get(ctx, pod.Name, metav1.GetOptions{}); err == nil && abandoned(lease.Spec, p.Name, container.Started) {
				lease.Spec.HolderIdentity = nil
				// This conflicts if anyone has taken or renewed the lease meanwhile.
				_, _ = leases.Update(ctx, lease, metav1.UpdateOptions{})
			}
		}
	}
}

// abandoned reports whether the lease is held by a process on the node that ran before the one that started then.
// A holder is named HOSTNAME_UUID. Both times come from the node's clock.
func abandoned(lease coordinationv1.LeaseSpec, nodeName string, started time.Time) bool {
	return lease.HolderIdentity != nil && strings.HasPrefix(*lease.HolderIdentity, nodeName+"_") &&
		lease.RenewTime != nil && lease.RenewTime.Time.Before(started)
}
