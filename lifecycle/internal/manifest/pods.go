package manifest

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/wait"
)

// RemovePods deletes the pods in kube-system of a workload that was deleted, and returns when they are gone.
// The garbage collector would delete them too, but only once it has synced, which takes long after a start.
func RemovePods(ctx context.Context, api kubernetes.Interface, waiter wait.Waiter, selector string) error {
	pods, sets := api.CoreV1().Pods(metav1.NamespaceSystem), api.AppsV1().ReplicaSets(metav1.NamespaceSystem)
	matching := metav1.ListOptions{LabelSelector: selector}
	return waiter.For(ctx, "the pods "+selector+" to end", func(ctx context.Context) error {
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
