package diagnose

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/internal/fault"
)

type scene struct {
	pod, other corev1.Pod
	node       corev1.Node
	more       []corev1.Node
	waited     time.Duration
}

func TestCauseIsCertainOnlyIfTheNodesShowItNow(t *testing.T) {
	tainted := func(key string) func(*scene) {
		return func(s *scene) { s.node.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}} }
	}
	for what, c := range map[string]struct {
		arrange func(*scene)
		reason  fault.Reason
		says    string
	}{
		"stale verdict":   {func(*scene) {}, fault.Failed, "untolerated"},
		"taint":           {tainted("example.com/x"), fault.PodTaint, "kubectl taint node n example.com/x-"},
		"cordon":          {tainted(corev1.TaintNodeUnschedulable), fault.PodTaint, "uncordon n"},
		"passing taint":   {tainted(corev1.TaintNodeNotReady), fault.Failed, "not scheduled"},
		"one node of two": {func(s *scene) { s.more = []corev1.Node{s.node}; tainted("x")(s) }, fault.Failed, "not scheduled"},
		"label":           {func(s *scene) { s.node.Labels = nil }, fault.PodLabel, "primary=true"},
		"port":            {func(s *scene) { s.other.Spec.NodeName = "n" }, fault.PodPort, "80/TCP on node n is held by pod ns/other"},
		"port being freed": {
			func(s *scene) { s.other.Spec.NodeName, s.other.DeletionTimestamp = "n", &metav1.Time{} }, fault.Failed, "not scheduled",
		},
		"network": {func(s *scene) {
			s.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: "reason:NetworkPluginNotReady"}}
		}, fault.PodNetwork, "CNI"},
		"just full": {func(s *scene) { s.pod.Status.Conditions[0].Message = "1 Insufficient cpu" }, fault.Failed, "Insufficient cpu"},
		"still full": {
			func(s *scene) { s.pod.Status.Conditions[0].Message, s.waited = "1 Insufficient cpu", time.Minute }, fault.PodResources, "Insufficient cpu",
		},
	} {
		labels := map[string]string{"primary": "true"}
		containers := []corev1.Container{{Ports: []corev1.ContainerPort{{HostPort: 80, Protocol: corev1.ProtocolTCP}}}}
		s := scene{
			pod: corev1.Pod{
				Spec:   corev1.PodSpec{NodeSelector: labels, Containers: containers},
				Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Message: "1 node had an untolerated taint"}}},
			},
			other: corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "other"}, Spec: corev1.PodSpec{NodeName: "elsewhere", Containers: containers}},
			node:  corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: labels}},
		}
		c.arrange(&s)
		err := unscheduled(&s.pod, append(s.more, s.node), []corev1.Pod{s.other}, s.waited)
		if reason, advice := fault.Explain(err); err == nil || reason != c.reason || !strings.Contains(err.Error()+advice, c.says) {
			t.Errorf("%s: got %s: %v %s", what, reason, err, advice)
		}
	}
}
