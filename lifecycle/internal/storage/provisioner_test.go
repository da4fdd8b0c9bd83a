package provide

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

// claimOn returns an API with a claim, and volumes for which its node fails with the error.
func claimOn(nodeErr error) (*fake.Clientset, volumes) {
	api := fake.NewClientset(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: className}}, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data", Annotations: map[string]string{wantedKey: provisioner, selectedKey: "dev-m02"}},
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: new(className)},
	})
	return api, volumes{Cluster{Retry: 250 * time.Millisecond, OnNode: func(context.Context, string, func(*node.Node) error) error { return nodeErr }}}
}

func TestAStoppedNodeIsTriedLessOftenAndDelaysNoChange(t *testing.T) {
	api, v := claimOn(errors.New("it is not running"))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 20100*time.Millisecond)
		defer cancel()
		changed, began := make(chan struct{}, 1), time.Now()
		changed <- struct{}{}
		time.AfterFunc(20*time.Second, func() { changed <- struct{}{} })
		var passes []int64
		err := v.repeat(ctx, changed, func() error {
			passes = append(passes, time.Since(began).Milliseconds())
			return v.sync(ctx, api)
		})
		if want := []int64{0, 250, 750, 1750, 3750, 7750, 12750, 17750, 20000}; err != nil || !slices.Equal(passes, want) {
			t.Errorf("passes at %v ms, want %v (%v)", passes, want, err)
		}
	})
}

func TestAClaimOnADeletedNodeGoesBackToTheScheduler(t *testing.T) {
	api, v := claimOn(ErrNoNode)
	if err := v.sync(t.Context(), api); err != nil {
		t.Fatal(err)
	}
	if claim, err := api.CoreV1().PersistentVolumeClaims("default").Get(t.Context(), "data", metav1.GetOptions{}); err != nil || len(claim.Annotations) > 0 {
		t.Errorf("%+v (%v)", claim, err)
	}
}
