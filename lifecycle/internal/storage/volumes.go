package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/storage/volume"

	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// VolumesOn returns the volumes, of any provisioner, that have data and that only this node can reach.
func VolumesOn(ctx context.Context, api kubernetes.Interface, name string) ([]corev1.PersistentVolume, error) {
	volumes, volumesErr := api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	nodes, nodesErr := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err := errors.Join(volumesErr, nodesErr); err != nil {
		return nil, err
	}
	// For a node whose object the user has deleted.
	own := map[string]string{corev1.LabelHostname: name}
	others := slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool {
		if n.Name == name {
			own = n.Labels
		}
		return n.Name == name
	})
	return slices.DeleteFunc(volumes.Items, func(pv corev1.PersistentVolume) bool {
		reaches := func(n corev1.Node) bool { return volume.CheckNodeAffinity(&pv, n.Labels) == nil }
		return pv.Spec.ClaimRef == nil || pv.Spec.NodeAffinity == nil || volume.CheckNodeAffinity(&pv, own) != nil || slices.ContainsFunc(others, reaches)
	}), nil
}

// Claims names, for a message, the claims whose data the volumes still keep.
func Claims(volumes []corev1.PersistentVolume) (names []string) {
	for _, pv := range volumes {
		name := pv.Spec.ClaimRef.Namespace + "/" + pv.Spec.ClaimRef.Name
		if pv.Status.Phase != corev1.VolumeReleased {
			names = append(names, name)
		} else if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
			names = append(names, fmt.Sprintf("%s (deleted, but its volume %s is retained)", name, pv.Name))
		}
	}
	return slices.Sorted(slices.Values(names))
}

// Forget deletes the volumes of a node that is gone, and their claims. Kubernetes removes them when no pod uses them.
func Forget(ctx context.Context, api kubernetes.Interface, volumes []corev1.PersistentVolume) error {
	for _, pv := range volumes {
		// By its UID, since a StatefulSet makes a new claim of the same name.
		claim := pv.Spec.ClaimRef
		err := api.CoreV1().PersistentVolumeClaims(claim.Namespace).Delete(ctx, claim.Name, *metav1.NewPreconditionDeleteOptions(string(claim.UID)))
		if apiclient.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return err
		}
		if err := api.CoreV1().PersistentVolumes().Delete(ctx, pv.Name, metav1.DeleteOptions{}); apiclient.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// Lost returns drydock's volumes that are bound to a claim, and whose directories are missing from the node.
func Lost(ctx context.Context, n *node.Node, volumes []corev1.PersistentVolume) ([]corev1.PersistentVolume, error) {
	own := slices.DeleteFunc(slices.Clone(volumes), func(pv corev1.PersistentVolume) bool {
		return pv.Annotations[madeKey] != provisioner || pv.Annotations[selectedKey] != n.Name || pv.Status.Phase != corev1.VolumeBound || pv.Spec.ClaimRef == nil
	})
	if len(own) == 0 {
		return nil, nil
	}
	out, err := n.Run(ctx, "sh", "-c", `[ ! -d "$0" ] || ls "$0"`, n.VolumesDir())
	present := strings.Fields(out)
	return slices.DeleteFunc(own, func(pv corev1.PersistentVolume) bool { return slices.Contains(present, pv.Name) }), err
}
