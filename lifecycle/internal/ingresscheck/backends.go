package ingresscheck

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
)

// checkBackends finds the Services that cannot answer now. They get no event, since every rollout begins that way.
func checkBackends(ctx context.Context, api kubernetes.Interface, ingress *networkingv1.Ingress) (problems []problem, err error) {
	for _, backend := range backends(ingress) {
		cause, err := whyUnavailable(ctx, api, ingress.Namespace, backend)
		if err != nil {
			return nil, err
		}
		if cause != "" {
			problems = append(problems, problem{"BackendNotReady", fmt.Sprintf("the Service %q %s", backend.Name, cause)})
		}
	}
	return problems, nil
}

func backends(ingress *networkingv1.Ingress) (found []networkingv1.IngressServiceBackend) {
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil && !slices.Contains(found, *backend.Service) {
			found = append(found, *backend.Service)
		}
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(&path.Backend)
			}
		}
	}
	return found
}

// whyUnavailable returns "" for a backend that can answer.
func whyUnavailable(ctx context.Context, api kubernetes.Interface, namespace string, backend networkingv1.IngressServiceBackend) (string, error) {
	service, err := api.CoreV1().Services(namespace).Get(ctx, backend.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "does not exist", nil
	case err != nil || service.Spec.Type == corev1.ServiceTypeExternalName:
		return "", err
	case backend.Port.Name != "" && !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == backend.Port.Name }):
		return fmt.Sprintf("has no port named %q", backend.Port.Name), nil
	case backend.Port.Name == "" && !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == backend.Port.Number }):
		return fmt.Sprintf("has no port %d", backend.Port.Number), nil
	}
	endpoints, err := api.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name})
	if err != nil || slices.ContainsFunc(endpoints.Items, hasReadyEndpoint) {
		return "", err
	}
	const none = "has no ready endpoint"
	if len(service.Spec.Selector) == 0 {
		return none, nil
	}
	selector := labels.FormatLabels(service.Spec.Selector)
	pods, err := api.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return "", err
	}
	if len(pods.Items) == 0 {
		return none + ", because no pod has the labels " + selector, nil
	}
	pod := pods.Items[0]
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			return fmt.Sprintf("%s; the pod %s is in %s, with the image %s", none, pod.Name, waiting.Reason, container.Image), nil
		}
	}
	return fmt.Sprintf("%s; see 'kubectl describe pod -n %s %s'", none, namespace, pod.Name), nil
}

func hasReadyEndpoint(slice discoveryv1.EndpointSlice) bool {
	// The API defines a missing condition as true.
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.Conditions.Ready == nil || *e.Conditions.Ready })
}
