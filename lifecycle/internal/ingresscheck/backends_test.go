package ingresscheck

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
)

func TestABackendThatCannotAnswerIsNamedWithItsCause(t *testing.T) {
	type (
		objects = []runtime.Object
		port    = networkingv1.ServiceBackendPort
	)
	meta := metav1.ObjectMeta{Name: "shop", Namespace: "dev", Labels: map[string]string{"app": "shop", discoveryv1.LabelServiceName: "shop"}}
	service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "shop"}, Ports: []corev1.ServicePort{{Name: "http", Port: 80}}}}
	external := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName}}
	endpoint := func(ready *bool) runtime.Object {
		return &discoveryv1.EndpointSlice{ObjectMeta: meta, Endpoints: []discoveryv1.Endpoint{{Conditions: discoveryv1.EndpointConditions{Ready: ready}}}}
	}
	pulling := &corev1.Pod{ObjectMeta: meta, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{
		Image: "shop:dve", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}},
	}}}}
	for name, c := range map[string]struct {
		objects objects
		port    port
		want    string
	}{
		"ready":            {objects{service, endpoint(new(true))}, port{Number: 80}, ""},
		"no condition":     {objects{service, endpoint(nil)}, port{Name: "http"}, ""},
		"an external name": {objects{external}, port{Number: 443}, ""},
		"no Service":       {nil, port{Number: 80}, `"shop" does not exist`},
		"the pod's port":   {objects{service, endpoint(nil)}, port{Number: 8080}, "has no port 8080"},
		"another name":     {objects{service, endpoint(nil)}, port{Name: "web"}, `has no port named "web"`},
		"no pod":           {objects{service}, port{Number: 80}, "no pod has the labels app=shop"},
		"a mistyped image": {objects{service, endpoint(new(false)), pulling}, port{Number: 80}, "ErrImagePull, with the image shop:dve"},
		"an unready pod":   {objects{service, &corev1.Pod{ObjectMeta: meta}}, port{Number: 80}, "kubectl describe pod -n dev shop"},
	} {
		backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "shop", Port: c.port}}
		i := ingress("nginx", "/")
		i.ObjectMeta, i.Spec.DefaultBackend, i.Spec.Rules[1].HTTP.Paths[0].Backend = meta, &backend, backend
		problems, err := checkBackends(t.Context(), fake.NewClientset(c.objects...), i)
		if err != nil || len(problems) != min(len(c.want), 1) || (problems != nil && !strings.Contains(problems[0].message, c.want)) {
			t.Errorf("%s: got %v (%v), want %q", name, problems, err, c.want)
		}
	}
}
