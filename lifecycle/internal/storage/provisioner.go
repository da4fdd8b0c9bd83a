package provide

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	provisioner = "drydock.internal/local"
	// className is that of minikube and kind, which manifests often spell out.
	className = "standard"

	defaultKey  = "storageclass.kubernetes.io/is-default-class"
	wantedKey   = "volume.kubernetes.io/storage-provisioner"
	selectedKey = "volume.kubernetes.io/selected-node"
	madeKey     = "pv.kubernetes.io/provisioned-by"
)

// EnsureClass makes the StorageClass unless its name is taken. It is the default unless the user has one.
func EnsureClass(ctx context.Context, api kubernetes.Interface) error {
	classes, err := api.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil || slices.ContainsFunc(classes.Items, func(c storagev1.StorageClass) bool { return c.Name == className }) {
		return err
	}
	hasDefault := slices.ContainsFunc(classes.Items, func(c storagev1.StorageClass) bool { return c.Annotations[defaultKey] == "true" })
	_, err = api.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: className, Annotations: map[string]string{defaultKey: strconv.FormatBool(!hasDefault)}},
		Provisioner: provisioner, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}, metav1.CreateOptions{})
	return err
}

// volumes are directories on the node that the scheduler chose for a claim's first pod.
type volumes struct{ Cluster }

func (v volumes) job() job {
	return job{name: "volumes", sync: v.sync, watches: func(api kubernetes.Interface) []watcher {
		return []watcher{api.CoreV1().PersistentVolumeClaims("").Watch, api.CoreV1().PersistentVolumes().Watch}
	}}
}

func (v volumes) sync(ctx context.Context, api kubernetes.Interface) error {
	claims, claimsErr := api.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{})
	made, madeErr := api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	err := errors.Join(claimsErr, madeErr)
	if err != nil {
		return err
	}
	for _, claim := range claims.Items {
		exists := slices.ContainsFunc(made.Items, func(pv corev1.PersistentVolume) bool { return pv.Name == volumeName(claim.UID) })
		if claim.Annotations[wantedKey] == provisioner && claim.Spec.VolumeName == "" && claim.DeletionTimestamp == nil && !exists {
			if flaw := unsupported(claim); flaw != "" {
				err = errors.Join(err, warn(ctx, api, "PersistentVolumeClaim", claim.ObjectMeta, "ProvisioningFailed", flaw))
			} else {
				err = errors.Join(err, v.provision(ctx, api, claim))
			}
		}
	}
	for _, volume := range made.Items {
		if reclaimable(volume) {
			err = errors.Join(err, v.reclaim(ctx, api, volume))
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errLeftOver, err)
	}
	return nil
}

func volumeName(claim types.UID) string { return "pvc-" + string(claim) }

func directory(n *node.Node, volume string) string { return path.Join(n.Data, "volumes", volume) }

func unsupported(claim corev1.PersistentVolumeClaim) string {
	switch s := claim.Spec; {
	case s.VolumeMode != nil && *s.VolumeMode == corev1.PersistentVolumeBlock:
		return "drydock's volumes are directories, so it has no block devices"
	case s.DataSource != nil || s.DataSourceRef != nil || s.Selector != nil:
		return "drydock makes only empty volumes, so a claim can have no data source or selector"
	case claim.Annotations[selectedKey] == "" || s.StorageClassName == nil:
		return "drydock's volumes need a storageClassName whose volumeBindingMode is WaitForFirstConsumer"
	}
	return ""
}

func (v volumes) provision(ctx context.Context, api kubernetes.Interface, claim corev1.PersistentVolumeClaim) error {
	class, err := api.StorageV1().StorageClasses().Get(ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	name := volumeName(claim.UID)
	err = v.OnNode(ctx, claim.Annotations[selectedKey], func(n *node.Node) error {
		// Open to every user of a pod, within a directory that only root can enter.
		if _, err := n.Run(ctx, "sh", "-ec", `mkdir -p -m 700 "${0%/*}"; mkdir -p "$0"; chmod 777 "$0"; sync "$0" "${0%/*}"`, directory(n, name)); err != nil {
			return err
		}
		_, err := api.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{madeKey: provisioner, selectedKey: n.Name}},
			Spec: corev1.PersistentVolumeSpec{
				PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: directory(n, name)}},
				Capacity:               corev1.ResourceList{corev1.ResourceStorage: claim.Spec.Resources.Requests[corev1.ResourceStorage]},
				AccessModes:            claim.Spec.AccessModes, StorageClassName: class.Name, PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
				ClaimRef: &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
				NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
					MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{n.Name}}},
				}}}},
			},
		}, metav1.CreateOptions{})
		return err
	})
	if reason, _ := fault.Explain(err); errors.Is(err, ErrNoNode) || reason == fault.NotRunning {
		// The scheduler then chooses again, and the controller manager asks anew.
		delete(claim.Annotations, selectedKey)
		delete(claim.Annotations, wantedKey)
		_, err = api.CoreV1().PersistentVolumeClaims(claim.Namespace).Update(ctx, &claim, metav1.UpdateOptions{})
	}
	return err
}

func reclaimable(volume corev1.PersistentVolume) bool {
	return volume.Annotations[madeKey] == provisioner && volume.Status.Phase == corev1.VolumeReleased && volume.Spec.ClaimRef != nil &&
		volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
}

func (v volumes) reclaim(ctx context.Context, api kubernetes.Interface, volume corev1.PersistentVolume) error {
	if err := v.OnNode(ctx, volume.Annotations[selectedKey], func(n *node.Node) error {
		// By its name, which holds no slash, and never by a path that someone could have edited.
		_, err := n.Run(ctx, "rm", "-rf", "--one-file-system", directory(n, volume.Name))
		return err
	}); err != nil && !errors.Is(err, ErrNoNode) {
		return err
	}
	if err := api.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
