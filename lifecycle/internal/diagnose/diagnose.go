// Package diagnose says why a pod is not serving. Its answers are those of a wait.Probe:
// nil, an error that may go away, or a *fault.Error when the cause is certain.
package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Cluster is the API and the running nodes.
type Cluster struct {
	Name string
	// Waiter has the time limit of Await.
	Waiter wait.Waiter
	// API is nil until it is up.
	API   kubernetes.Interface
	Nodes []*node.Node
	// Settled is when the nodes were last changed. The scheduler's verdicts from before then are out of date.
	Settled time.Time
	// Slowdown is how many times longer than on the bare host the cluster may take.
	Slowdown int
}

// Deployment is nil once its pods on the running nodes serve, and none of an older template is left.
func (c Cluster) Deployment(ctx context.Context, name string) error {
	deployment, err := c.API.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if replicas := deployment.Spec.Replicas; replicas != nil && *replicas == 0 {
		return fault.New(fault.Admission, "the Deployment %q is scaled to 0", name).
			Advise("Run 'kubectl scale -n kube-system deployment %s --replicas=1', then 'drydock start'.", name)
	}
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return fmt.Errorf("deployment %s cannot create its pod: %s", name, condition.Message)
		}
	}
	if status := deployment.Status; status.ObservedGeneration < deployment.Generation || status.UpdatedReplicas < status.Replicas {
		return fmt.Errorf("deployment %s is being rolled out", name)
	}
	pods, err := c.Pods(ctx, metav1.FormatLabelSelector(deployment.Spec.Selector))
	if err != nil {
		return err
	}
	if len(pods) == 0 {
		return fmt.Errorf("deployment %s has no pod", name)
	}
	here := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return !slices.ContainsFunc(c.Nodes, func(n *node.Node) bool { return n.Name == pod.Spec.NodeName })
	})
	if len(here) == 0 {
		here = pods // One of these will say why none is on a running node.
	}
	for _, pod := range here {
		if err := c.Serving(ctx, &pod); err != nil {
			return err
		}
	}
	return nil
}

// Pods lists the pods in kube-system that are neither finished nor on their way out.
func (c Cluster) Pods(ctx context.Context, selector string) ([]corev1.Pod, error) {
	list, err := c.API.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	}), nil
}

// Serving is nil if the pod is ready and the container that its status speaks
// of is the one running now, not one from before a restart.
func (c Cluster) Serving(ctx context.Context, pod *corev1.Pod) error {
	container, err := c.Running(ctx, pod)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.Ready && strings.HasSuffix(s.ContainerID, container.ID)
	}) {
		return nil
	}
	return c.withEvent(ctx, pod, "runs but is not ready")
}

// Running returns the pod's newest container, and an error unless it runs.
func (c Cluster) Running(ctx context.Context, pod *corev1.Pod) (node.Container, error) {
	if pod.Spec.NodeName == "" {
		return node.Container{}, c.scheduling(ctx, pod)
	}
	i := slices.IndexFunc(c.Nodes, func(n *node.Node) bool { return n.Name == pod.Spec.NodeName })
	if i < 0 {
		return node.Container{}, fmt.Errorf("pod %s is on %s, which is not running", pod.Name, pod.Spec.NodeName)
	}
	n := c.Nodes[i]
	container, err := n.Container(ctx, node.WithUID(string(pod.UID)))
	if err != nil || container.Running {
		return container, err
	}
	if output := n.Crashed(ctx, container); output != "" {
		return container, fault.New(fault.PodCrash, "pod %s keeps exiting: %s", pod.Name, output).
			Advise("Revert the option or image that the error names. Run 'drydock logs' for details.")
	}
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil {
			return container, c.waiting(ctx, pod, n, waiting)
		}
	}
	return container, c.withEvent(ctx, pod, "is not running on "+n.Name+" yet")
}

func (c Cluster) waiting(ctx context.Context, pod *corev1.Pod, n *node.Node, state *corev1.ContainerStateWaiting) error {
	image := pod.Spec.Containers[0].Image
	if slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}, state.Reason) {
		// If the image has arrived since, the kubelet will find it.
		if present, err := n.HasImage(ctx, image); err == nil && !present {
			return fault.New(fault.PodImage, "pod %s cannot get the image %s: %s: %s", pod.Name, image, state.Reason, state.Message).
				Advise("Check the image's name and that the node can reach its registry, or load it with 'drydock image load'.")
		}
	}
	if progress := n.Downloading(ctx); progress != nil {
		return fmt.Errorf("pod %s is downloading %s: %w", pod.Name, image, progress)
	}
	return c.withEvent(ctx, pod, strings.TrimSpace("is waiting: "+state.Reason+" "+state.Message))
}

func (c Cluster) scheduling(ctx context.Context, pod *corev1.Pod) error {
	nodes, err := c.API.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	others := &corev1.PodList{}
	if hostPorts(pod) != nil {
		if others, err = c.API.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{}); err != nil {
			return err
		}
	}
	return unscheduled(pod, nodes.Items, others.Items, time.Since(c.Settled)/time.Duration(max(c.Slowdown, 1)))
}

// withEvent adds the pod's latest warning, which is often the only record of a cause.
func (c Cluster) withEvent(ctx context.Context, pod *corev1.Pod, state string) error {
	events, err := c.API.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{
		FieldSelector: "type=Warning,involvedObject.uid=" + string(pod.UID),
	})
	if err == nil && len(events.Items) > 0 {
		latest := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
		state += fmt.Sprintf("; last warning: %s: %s", latest.Reason, latest.Message)
	}
	return fmt.Errorf("pod %s %s", pod.Name, state)
}
