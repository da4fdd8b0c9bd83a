package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/wait"
)

// ServiceURL addresses, by its DNS name, a Service that every cluster has.
const ServiceURL = "https://kubernetes.default.svc.cluster.local./version"

// Usable checks that the API has count nodes, and that a new pod on each resolves a Service and
// reaches it within the limit. The nodes must have the workload's image.
func Usable(ctx context.Context, api kubernetes.Interface, count int, limit time.Duration) error {
	nodes, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(nodes.Items) != count {
		return fmt.Errorf("the API has %d nodes, not %d", len(nodes.Items), count)
	}
	pods, made := api.CoreV1().Pods(metav1.NamespaceDefault), map[string]string{}
	err = wait.Waiter{Timeout: limit, Interval: limit / 300}.For(ctx, "a new pod on each node to reach a Service", func(ctx context.Context) error {
		var errs []error
		for _, node := range nodes.Items {
			// Creating the pod is retried. Whether it succeeds at the first try is checked by stopstart/usable.
			if made[node.Name] == "" {
				pod, err := pods.Create(ctx, PodOn(node, "fetch", ServiceURL), metav1.CreateOptions{})
				if err != nil {
					return err
				}
				made[node.Name] = pod.Name
			}
			pod, err := pods.Get(ctx, made[node.Name], metav1.GetOptions{})
			if err == nil && pod.Status.Phase != corev1.PodSucceeded {
				err = fmt.Errorf("the pod for %s is %s%s", node.Name, pod.Status.Phase, WhyNotRunning(pod))
			}
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return fmt.Errorf("the cluster is not usable: %v%s", err, missingServices(ctx, api)) //nolint:errorlint // The wait's advice is for drydock's users.
	}
	for _, name := range made {
		err = errors.Join(err, pods.Delete(ctx, name, *metav1.NewDeleteOptions(0)))
	}
	return err
}

// PodOn returns a pod that runs the workload with the arguments until it succeeds. It
// uses a node selector, so that the scheduler is exercised too.
func PodOn(node corev1.Node, args ...string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: args[0] + "-"}, Spec: corev1.PodSpec{
		NodeSelector:  map[string]string{corev1.LabelHostname: node.Labels[corev1.LabelHostname]},
		Tolerations:   []corev1.Toleration{{Key: "node-role.kubernetes.io/control-plane", Operator: corev1.TolerationOpExists}},
		RestartPolicy: corev1.RestartPolicyOnFailure,
		Containers: []corev1.Container{{
			Name: "echo", Image: workload.Image, ImagePullPolicy: corev1.PullNever, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			Args: args,
		}},
	}}
}

// WhyNotRunning returns the reasons why a pod is not running, each after a colon, or "".
func WhyNotRunning(pod *corev1.Pod) (text string) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Message != "" {
			text += ": " + condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.LastTerminationState.Terminated; ended != nil {
			text += ": " + ended.Message
		} else if waiting := container.State.Waiting; waiting != nil {
			text += ": " + waiting.Reason
		}
	}
	return text
}

func missingServices(ctx context.Context, api kubernetes.Interface) (text string) {
	for _, name := range []string{"kube-dns", "kube-proxy"} {
		if pods, err := api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=" + name}); err == nil && len(pods.Items) == 0 {
			text += "\nNo pod in kube-system has the label k8s-app=" + name + "."
		}
	}
	return text
}
