package storage

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

func TestMain(m *testing.M) {
	// The default handlers log, and sleep by the real clock, which the fake one is decades behind.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

// provide runs the provisioner for 20 s of fake time against nodes that all give that error. It returns when each node was asked, in ms.
func provide(t *testing.T, nodeErr error, objects ...runtime.Object) (api *fake.Clientset, asked map[string][]int64) {
	asked = map[string][]int64{}
	synctest.Test(t, func(t *testing.T) {
		api = fake.NewClientset(append(objects, &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: className}, Provisioner: provisioner, ReclaimPolicy: new(corev1.PersistentVolumeReclaimDelete),
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		})...)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		var mu sync.Mutex
		began := time.Now()
		Provisioner{Retry: 250 * time.Millisecond, OnNode: func(_ context.Context, name string, _ func(*node.Node) error) error {
			mu.Lock()
			defer mu.Unlock()
			asked[name] = append(asked[name], time.Since(began).Milliseconds())
			return nodeErr
		}}.Controller(ctx, api).Run(ctx)
		time.Sleep(time.Minute) // The library's goroutines end after Run returns.
	})
	return api, asked
}

func claim() *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: "data", UID: "1",
			Annotations: map[string]string{"volume.kubernetes.io/storage-provisioner": provisioner, selectedKey: "dev-m02"},
		},
		Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new(className)},
	}
}

func TestAFailingNodeIsTriedLessOftenButAtLeastEveryFiveSeconds(t *testing.T) {
	_, asked := provide(t, errors.New("no answer"), claim())
	var pauses []int64
	for i, at := range asked["dev-m02"][1:] {
		pauses = append(pauses, at-asked["dev-m02"][i])
	}
	if want := []int64{250, 500, 1000, 2000, 4000, 5000, 5000}; !slices.Equal(pauses, want) {
		t.Errorf("paused for %v ms, want %v", pauses, want)
	}
}

func TestAClaimOnADeletedOrStoppedNodeGoesBackToTheScheduler(t *testing.T) {
	for _, nodeErr := range []error{ErrNoNode, fault.New(fault.NotRunning, "stopped")} {
		api, _ := provide(t, nodeErr, claim())
		if found, err := api.CoreV1().PersistentVolumeClaims("default").Get(t.Context(), "data", metav1.GetOptions{}); err != nil || found.Annotations[selectedKey] != "" {
			t.Errorf("%v: %+v (%v)", nodeErr, found, err)
		}
	}
}

func TestOnlyOwnReleasedVolumesAreReclaimed(t *testing.T) {
	for name, spoil := range map[string]func(*corev1.PersistentVolume){
		"":          func(*corev1.PersistentVolume) {},
		"another's": func(v *corev1.PersistentVolume) { v.Annotations[madeKey] = "other" },
		"bound":     func(v *corev1.PersistentVolume) { v.Status.Phase = corev1.VolumeBound },
		"retained": func(v *corev1.PersistentVolume) {
			v.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
		},
	} {
		// The annotations are those that every release has written.
		volume := &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "pvc-1", Annotations: map[string]string{madeKey: provisioner, selectedKey: "dev"}},
			Spec:       corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{}, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete},
			Status:     corev1.PersistentVolumeStatus{Phase: corev1.VolumeReleased},
		}
		spoil(volume)
		api, asked := provide(t, nil, volume)
		_, err := api.CoreV1().PersistentVolumes().Get(t.Context(), volume.Name, metav1.GetOptions{})
		if reclaimed := name == ""; (asked["dev"] != nil) != reclaimed || apierrors.IsNotFound(err) != reclaimed {
			t.Errorf("%q is misjudged: asked %v, and the object gives %v", name, asked, err)
		}
	}
}
