// Package storage supplies the volumes of the default StorageClass, which are directories on the nodes.
// Its provisioner runs on the host, so it costs the cluster no pod and no image.
package storage

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	provisioner = "drydock.internal/local"
	// className is that of minikube and kind, which manifests often spell out.
	className = "standard"

	defaultKey  = "storageclass.kubernetes.io/is-default-class"
	selectedKey = "volume.kubernetes.io/selected-node"
	madeKey     = "pv.kubernetes.io/provisioned-by"

	// longestRetry bounds how long a volume waits after its node is back.
	longestRetry = 5 * time.Second
)

// ErrNoNode is for a node that the cluster no longer has.
var ErrNoNode = errors.New("the cluster has no such node")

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

// Provisioner makes a claim's directory on the node that the scheduler chose for the claim's first pod.
type Provisioner struct {
	// OnNode runs fn on the named node. It returns ErrNoNode if the node was deleted.
	OnNode func(ctx context.Context, name string, fn func(*node.Node) error) error
	// Retry is the first pause after a failure.
	Retry time.Duration
}

// Controller returns the control loop, whose Run provisions and reclaims volumes until the context ends.
//
// No other goroutine may use a Kubernetes client during this call. v13.0 of the library
// writes to client-go's global scheme here, and a concurrent read would crash the process.
func (p Provisioner) Controller(ctx context.Context, api kubernetes.Interface) *controller.ProvisionController {
	backoff := func() workqueue.TypedRateLimiter[string] {
		return workqueue.NewTypedItemExponentialFailureRateLimiter[string](p.Retry, max(p.Retry, longestRetry))
	}
	return controller.NewProvisionController(ctx, api, provisioner, p,
		controller.LeaderElection(false), controller.RateLimiter(backoff()),
		// A node may stay stopped for any length of time, so there is no limit on retries.
		controller.FailedProvisionThreshold(0), controller.FailedDeleteThreshold(0),
		// By default, v13.0 deletes a volume whose object it could not create, though a later Run may be using it by then.
		controller.CreateProvisionedPVLimiter(backoff()),
	)
}

// Provision implements controller.Provisioner.
func (p Provisioner) Provision(ctx context.Context, o controller.ProvisionOptions) (*corev1.PersistentVolume, controller.ProvisioningState, error) {
	claim := o.PVC.Spec
	switch {
	case claim.DataSource != nil || claim.DataSourceRef != nil || claim.Selector != nil:
		return nil, controller.ProvisioningFinished, errors.New("drydock makes only empty volumes, so a claim can have no data source or selector")
	case o.SelectedNodeName == "":
		return nil, controller.ProvisioningFinished, errors.New("drydock's volumes need a StorageClass whose volumeBindingMode is WaitForFirstConsumer")
	}
	var dir string
	err := p.OnNode(ctx, o.SelectedNodeName, func(n *node.Node) error {
		dir = path.Join(n.VolumesDir(), o.PVName)
		// Any user of a pod may write to it. On the node, only root can enter its parent.
		_, err := n.Run(ctx, "sh", "-ec", `mkdir -p -m 700 "${0%/*}"; mkdir -p "$0"; chmod 777 "$0"; sync "$0" "${0%/*}"`, dir)
		return err
	})
	if reason, _ := fault.Explain(err); errors.Is(err, ErrNoNode) || reason == fault.NotRunning {
		return nil, controller.ProvisioningReschedule, err
	} else if err != nil {
		return nil, controller.ProvisioningFinished, err
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: o.PVName, Annotations: map[string]string{selectedKey: o.SelectedNodeName}},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: dir}},
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: claim.Resources.Requests[corev1.ResourceStorage]},
			AccessModes:            claim.AccessModes, PersistentVolumeReclaimPolicy: *o.StorageClass.ReclaimPolicy,
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{o.SelectedNodeName}}},
			}}}},
		},
	}, controller.ProvisioningFinished, nil
}

// Delete implements controller.Provisioner.
func (p Provisioner) Delete(ctx context.Context, volume *corev1.PersistentVolume) error {
	err := p.OnNode(ctx, volume.Annotations[selectedKey], func(n *node.Node) error {
		// The directory follows from the volume's name, which holds no slash. Its path in the object could have been edited.
		_, err := n.Run(ctx, "rm", "-rf", "--one-file-system", path.Join(n.VolumesDir(), volume.Name))
		return err
	})
	if errors.Is(err, ErrNoNode) {
		return nil
	}
	return err
}
