package diagnose

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock/drydock/internal/fault"
)

// ErrWebhookDown marks a refusal by a webhook whose backend may yet come up, as after every restart.
var ErrWebhookDown = errors.New("its backend does not answer")

// Blame names the object behind a refusal of the API's admission, and returns any other error as it is.
// It goes by the text, since the refusal may have come through kubeadm or a controller. The object is
// looked up, since a controller's message may be from before it was deleted.
func (c Cluster) Blame(ctx context.Context, err error) error {
	if _, known := errors.AsType[*fault.Error](err); err == nil || known || c.API == nil {
		return err
	}
	find := func(pattern string) string {
		return append(regexp.MustCompile(pattern).FindStringSubmatch(err.Error()), "", "")[1]
	}
	core, admission, get := c.API.CoreV1(), c.API.AdmissionregistrationV1(), metav1.GetOptions{}
	if name := find(`failed calling webhook \\?"([^"\\]+)`); name != "" {
		return c.blameWebhook(ctx, name, false, err)
	}
	if name := find(`admission webhook \\?"([^"\\]+)\\?" denied`); name != "" {
		return c.blameWebhook(ctx, name, true, err)
	}
	if name := find(`ValidatingAdmissionPolicy '[^']+' with binding '([^']+)'`); name != "" {
		if _, getErr := admission.ValidatingAdmissionPolicyBindings().Get(ctx, name, get); getErr == nil {
			return blocked("ValidatingAdmissionPolicyBinding", name, err)
		}
	}
	if name := find(`(?:exceeded|failed) quota: ([a-z0-9.-]+)`); name != "" {
		if _, getErr := core.ResourceQuotas(metav1.NamespaceSystem).Get(ctx, name, get); getErr == nil {
			return blocked("ResourceQuota", name, err)
		}
	}
	if find(`((?:minimum|maximum) \S+ usage|limit to request ratio) per (?:Pod|Container)`) != "" {
		if ranges, listErr := core.LimitRanges(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{}); listErr == nil && len(ranges.Items) > 0 {
			return blocked("LimitRange", ranges.Items[0].Name, err)
		}
	}
	if level := find(`violates PodSecurity \\?"(\w+)`); level != "" {
		const label = "pod-security.kubernetes.io/enforce"
		if namespace, getErr := core.Namespaces().Get(ctx, metav1.NamespaceSystem, get); getErr == nil && namespace.Labels[label] == level {
			return fault.New(fault.Admission, "the label %s=%s of the namespace kube-system blocks the cluster: %w", label, level, err).
				Advise("Run 'kubectl label namespace kube-system %s-', then 'drydock start'.", label)
		}
	}
	return err
}

func blocked(kind, name string, cause error) error {
	return fault.New(fault.Admission, "the %s %q blocks the cluster: %w", kind, name, cause).
		Advise("Make it exempt kube-system and the nodes, or run 'kubectl delete -n kube-system %s %s'. Then run 'drydock start'.", strings.ToLower(kind), name)
}

func (c Cluster) blameWebhook(ctx context.Context, webhook string, denied bool, cause error) error {
	kind, name, service := c.findWebhook(ctx, webhook)
	switch {
	case name == "":
		return cause
	case denied || (service != nil && c.hasNoBackend(ctx, service)):
		return blocked(kind, name, cause)
	}
	return fmt.Errorf("the %s %q fails closed, and %w: %w", kind, name, ErrWebhookDown, cause)
}

func (c Cluster) findWebhook(ctx context.Context, webhook string) (kind, name string, service *admissionv1.ServiceReference) {
	// Mutating ones are called first.
	if list, err := c.API.AdmissionregistrationV1().MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{}); err == nil {
		for _, configuration := range list.Items {
			for _, hook := range configuration.Webhooks {
				if hook.Name == webhook {
					return "MutatingWebhookConfiguration", configuration.Name, hook.ClientConfig.Service
				}
			}
		}
	}
	if list, err := c.API.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{}); err == nil {
		for _, configuration := range list.Items {
			for _, hook := range configuration.Webhooks {
				if hook.Name == webhook {
					return "ValidatingWebhookConfiguration", configuration.Name, hook.ClientConfig.Service
				}
			}
		}
	}
	return "", "", nil
}

// hasNoBackend is true only if it is certain. Pods stay in the API while a cluster is stopped.
func (c Cluster) hasNoBackend(ctx context.Context, reference *admissionv1.ServiceReference) bool {
	service, err := c.API.CoreV1().Services(reference.Namespace).Get(ctx, reference.Name, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 {
		return apierrors.IsNotFound(err)
	}
	pods, err := c.API.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	return err == nil && len(pods.Items) == 0
}
