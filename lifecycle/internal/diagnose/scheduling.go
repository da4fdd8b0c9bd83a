package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/drydock/drydock/internal/fault"
)

// schedulerBackoff is above the longest that the scheduler waits before it retries a pod.
const schedulerBackoff = 15 * time.Second

// unscheduled explains a pod that has no node. The scheduler's verdict may be
// out of date, so a cause is certain only if the nodes show it now, or if the
// scheduler has had the time to think again.
func unscheduled(pod *corev1.Pod, nodes []corev1.Node, others []corev1.Pod, waited time.Duration) error {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	if i < 0 {
		return fmt.Errorf("pod %s is waiting for the scheduler", pod.Name)
	}
	verdict := pod.Status.Conditions[i].Message
	uncertain := fmt.Errorf("pod %s is not scheduled: %s", pod.Name, verdict)

	selector := labels.SelectorFromSet(pod.Spec.NodeSelector)
	var first *fault.Error
	for _, n := range nodes {
		if !selector.Matches(labels.Set(n.Labels)) {
			continue
		}
		cause := cmp.Or(noNetwork(pod, n), taint(pod, n), TakenPort("pod "+pod.Name, hostPorts(pod), n.Name, others))
		if cause == nil && waited > schedulerBackoff && (strings.Contains(verdict, "Insufficient") || strings.Contains(verdict, "Too many pods")) {
			cause = fault.New(fault.PodResources, "%w", uncertain).Advise("Remove some pods from the node, or lower their requests.")
		}
		if cause == nil {
			return uncertain
		}
		first = cmp.Or(first, cause)
	}
	if first == nil {
		return fault.New(fault.PodLabel, "pod %s needs a node with the labels %s, and none has them", pod.Name, selector).
			Advise("Add them with 'kubectl label node'.")
	}
	return first
}

// Ready returns a node's Ready condition.
func Ready(n *corev1.Node) corev1.NodeCondition {
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Status: corev1.ConditionUnknown, Message: "the kubelet has not reported"}
}

func noNetwork(pod *corev1.Pod, n corev1.Node) *fault.Error {
	ready := Ready(&n)
	if pod.Spec.HostNetwork || ready.Status == corev1.ConditionTrue || !strings.Contains(ready.Message, "NetworkPluginNotReady") {
		return nil
	}
	return fault.New(fault.PodNetwork, "pod %s cannot run: node %s is not Ready because it has no pod network (CNI): %s", pod.Name, n.Name, ready.Message).
		Advise("Install a CNI plugin, or use drydock's with 'drydock start --cni=auto'.")
}

func taint(pod *corev1.Pod, n corev1.Node) *fault.Error {
	found, blocked := corehelpers.FindMatchingUntoleratedTaint(klog.Background(), n.Spec.Taints, pod.Spec.Tolerations, func(t *corev1.Taint) bool {
		// The controller manager removes these two a moment after the node is Ready.
		passing := t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !passing
	}, false)
	if !blocked {
		return nil
	}
	cause := fault.New(fault.PodTaint, "pod %s cannot run: node %s has the taint %s", pod.Name, n.Name, found.ToString())
	if found.Key == corev1.TaintNodeUnschedulable {
		return cause.Advise("Run: kubectl uncordon %s", n.Name)
	}
	return cause.Advise("Run: kubectl taint node %s %s-", n.Name, found.Key)
}

// TakenPort names the pod that holds one of the wanted host ports, such as "80/TCP", on the node.
func TakenPort(who string, wanted []string, nodeName string, others []corev1.Pod) *fault.Error {
	for _, other := range others {
		ended := other.Status.Phase == corev1.PodSucceeded || other.Status.Phase == corev1.PodFailed
		if other.Spec.NodeName != nodeName || other.DeletionTimestamp != nil || ended {
			continue
		}
		for _, port := range hostPorts(&other) {
			if slices.Contains(wanted, port) {
				return fault.New(fault.PodPort, "%s cannot run: port %s on node %s is held by pod %s/%s", who, port, nodeName, other.Namespace, other.Name).
					Advise("Delete that pod, or move it to another port.")
			}
		}
	}
	return nil
}

func hostPorts(pod *corev1.Pod) []string {
	var ports []string
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, fmt.Sprintf("%d/%s", port.HostPort, port.Protocol))
			}
		}
	}
	return ports
}
