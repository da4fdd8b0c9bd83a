package converge

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock/drydock/lifecycle/internal/diagnose"
)

func TestOnlyAReadyOfAnotherBootIsTakenBack(t *testing.T) {
	for _, c := range []struct {
		bootID       string
		stored, want corev1.ConditionStatus
	}{
		{"earlier", corev1.ConditionTrue, corev1.ConditionFalse},
		{"earlier", corev1.ConditionUnknown, corev1.ConditionUnknown},
		{"this", corev1.ConditionTrue, corev1.ConditionTrue},
	} {
		pressure := corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}
		object := &corev1.Node{Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{BootID: c.bootID},
			Conditions: []corev1.NodeCondition{pressure, {Type: corev1.NodeReady, Status: c.stored}},
		}}
		changed := markNotReady(object, "this")
		if got := diagnose.Ready(object).Status; got != c.want || changed != (c.stored != c.want) || object.Status.Conditions[0] != pressure {
			t.Errorf("%+v: changed is %t, and the conditions are %+v", c, changed, object.Status.Conditions)
		}
	}
}
