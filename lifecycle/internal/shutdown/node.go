package shutdown

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
)

// stoppingTaint keeps new pods from a node while its own end. Kubernetes' taint for a node that is
// not Ready cannot serve yet, since it lasts only while the node's pods are out of their Services.
const stoppingTaint = "drydock.internal/stopping"

// MarkStopping keeps the scheduler from placing pods on the node.
func MarkStopping(ctx context.Context, api kubernetes.Interface, name string) error {
	return setTaint(ctx, api, name, stoppingTaint)
}

// ClearStopping undoes a MarkStopping that an interrupted command has left.
func ClearStopping(ctx context.Context, api kubernetes.Interface, object *corev1.Node) error {
	if !slices.ContainsFunc(object.Spec.Taints, isStopping) {
		return nil
	}
	return setTaint(ctx, api, object.Name, "")
}

func isStopping(taint corev1.Taint) bool { return taint.Key == stoppingTaint }

// MarkStopped does at once what the controller manager would 50 s after the kubelet's last
// report, and is undone by the kubelet's next. It also deletes the node's pods of drydock's own Deployments,
// which Kubernetes would replace only after five minutes, and returns the names of those Deployments.
func MarkStopped(ctx context.Context, api kubernetes.Interface, name string) (moved []string, err error) {
	notReady := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":"False","reason":"NodeStopped","message":"drydock has stopped the node","lastTransitionTime":%q}]}}`,
		time.Now().UTC().Format(time.RFC3339))
	if _, err := api.CoreV1().Nodes().PatchStatus(ctx, name, notReady); err != nil {
		return nil, apiclient.IgnoreNotFound(err)
	}
	if err := setTaint(ctx, api, name, corev1.TaintNodeNotReady); err != nil {
		return nil, err
	}
	list, err := api.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return nil, err
	}
	for _, pod := range list.Items {
		pods := api.CoreV1().Pods(pod.Namespace)
		if deployment := ownDeployment(pod); deployment != "" {
			moved, err = append(moved, deployment), pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		} else if pod.Status.Phase == corev1.PodRunning {
			_, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, notReady, metav1.PatchOptions{}, "status")
		}
		if apiclient.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return moved, nil
}

func ownDeployment(pod corev1.Pod) string {
	owner := metav1.GetControllerOf(&pod)
	if pod.Namespace != metav1.NamespaceSystem || pod.Annotations[kubeadm.RevisionKey] == "" || owner == nil || owner.Kind != "ReplicaSet" {
		return ""
	}
	return strings.TrimSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// setTaint replaces the stopping taint, if the node has it, with that key's, or with none.
func setTaint(ctx context.Context, api kubernetes.Interface, name, key string) error {
	return apiclient.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		wanted := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
		object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(t corev1.Taint) bool { return isStopping(t) || t.MatchTaint(&wanted) })
		if key != "" {
			object.Spec.Taints = append(object.Spec.Taints, wanted)
		}
		_, err = api.CoreV1().Nodes().Update(ctx, object, metav1.UpdateOptions{})
		return err
	}))
}
