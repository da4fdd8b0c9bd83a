package diagnose

import (
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/drydock/drydock/internal/fault"
)

func TestBlameIsCertainOnlyOfAnObjectThatIsThereAndWillNotMend(t *testing.T) {
	app := map[string]string{"app": "hook"}
	in := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: app}
	}
	hook := func(name string) admissionv1.ValidatingWebhook {
		return admissionv1.ValidatingWebhook{Name: name, ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: name, Name: "hook"}}}
	}
	c := Cluster{API: fake.NewClientset(
		&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: in("", "mine"), Webhooks: []admissionv1.ValidatingWebhook{hook("gone"), hook("idle"), hook("starting")}},
		&corev1.Service{ObjectMeta: in("idle", "hook"), Spec: corev1.ServiceSpec{Selector: app}},
		&corev1.Service{ObjectMeta: in("starting", "hook"), Spec: corev1.ServiceSpec{Selector: app}},
		&corev1.Pod{ObjectMeta: in("starting", "hook")},
		&corev1.ResourceQuota{ObjectMeta: in("kube-system", "mine")},
		&corev1.LimitRange{ObjectMeta: in("kube-system", "mine")},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kube-system", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}}},
	)}
	for said, want := range map[string]struct {
		reason fault.Reason
		names  string
	}{
		`failed calling webhook "gone": not found`:         {fault.Admission, `Configuration "mine"`},
		`kubeadm: failed calling webhook \"idle\": no`:     {fault.Admission, `Configuration "mine"`},
		`failed calling webhook "starting": refused`:       {fault.Failed, `Configuration "mine"`},
		`admission webhook "starting" denied the request`:  {fault.Admission, `Configuration "mine"`},
		`failed calling webhook "deleted": refused`:        {fault.Failed, ""},
		`forbidden: failed quota: mine: must specify cpu`:  {fault.Admission, `ResourceQuota "mine"`},
		`forbidden: exceeded quota: deleted, requested: 1`: {fault.Failed, ""},
		`maximum memory usage per Pod is 1Mi`:              {fault.Admission, `LimitRange "mine"`},
		`violates PodSecurity "baseline:latest"`:           {fault.Admission, "enforce=baseline"},
		`violates PodSecurity "restricted:latest"`:         {fault.Failed, ""},
	} {
		err := c.Blame(t.Context(), errors.New(said))
		if reason, _ := fault.Explain(err); reason != want.reason || !strings.Contains(err.Error(), want.names) || !strings.Contains(err.Error(), said) {
			t.Errorf("%s: got %s: %v", said, reason, err)
		}
	}
}
