package controlplane

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyALeaseOfAnEarlierProcessOnTheSameNodeIsAbandoned(t *testing.T) {
	started := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	before, after := new(metav1.NewMicroTime(started.Add(-time.Second))), new(metav1.NewMicroTime(started.Add(time.Second)))
	for name, c := range map[string]struct {
		holder  *string
		renewed *metav1.MicroTime
		want    bool
	}{
		"an earlier process":            {new("dev_1f"), before, true},
		"the running process":           {new("dev_1f"), after, false},
		"a node with a longer name":     {new("dev-m02_1f"), before, false},
		"a lease that is free":          {nil, before, false},
		"a lease that was never in use": {new("dev_1f"), nil, false},
	} {
		if got := abandoned(coordinationv1.LeaseSpec{HolderIdentity: c.holder, RenewTime: c.renewed}, "dev", started); got != c.want {
			t.Errorf("%s: abandoned is %t, want %t", name, got, c.want)
		}
	}
}
