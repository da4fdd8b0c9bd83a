// Package ingresscheck finds the Ingresses that will not work as they are written, which no controller reports.
package ingresscheck

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
)

// These are the ingress addon's controllers, and the address that it gives an Ingress.
const (
	traefikController = "traefik.io/ingress-controller"
	nginxController   = "drydock.internal/ingress-nginx"
	addonAddress      = "localhost"
)

const classAnnotation = "kubernetes.io/ingress.class"

// problem has the reason and the message of a warning event.
type problem struct{ reason, message string }

func check(ingress *networkingv1.Ingress, classes []networkingv1.IngressClass) (problems []problem) {
	name := ingress.Annotations[classAnnotation]
	if ingress.Spec.IngressClassName != nil {
		name = *ingress.Spec.IngressClassName
	}
	i := slices.IndexFunc(classes, func(class networkingv1.IngressClass) bool {
		return class.Name == name || (name == "" && class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true")
	})
	if i < 0 {
		// A controller of the user's own may serve an Ingress without an IngressClass, and then gives it an address.
		if slices.ContainsFunc(ingress.Status.LoadBalancer.Ingress, func(a networkingv1.IngressLoadBalancerIngress) bool { return a.Hostname != addonAddress }) {
			return nil
		}
		return []problem{{"ClassNotServed", unserved(name)}}
	}
	var messages []string
	switch classes[i].Spec.Controller {
	case nginxController:
		messages = checkNginx(ingress)
	case traefikController:
		messages = checkTraefik(ingress)
	}
	for _, message := range messages {
		problems = append(problems, problem{"AnnotationNotHonoured", message})
	}
	return problems
}

func unserved(class string) string {
	const enable = "run 'drydock addons enable ingress'"
	switch class {
	case "":
		return "it names no class, and the cluster has no default IngressClass; " + enable
	case "nginx", "traefik":
		return fmt.Sprintf("no controller serves the class %q; %s", class, enable)
	}
	return fmt.Sprintf("no controller serves the class %q; install one, or use a class of the ingress addon: nginx or traefik", class)
}

// Describe returns a line for each problem of each Ingress.
func Describe(ctx context.Context, api kubernetes.Interface) (lines []string, err error) {
	classes, classesErr := api.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	ingresses, err := api.NetworkingV1().Ingresses(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err := cmp.Or(classesErr, err); err != nil {
		return nil, err
	}
	for _, ingress := range ingresses.Items {
		unavailable, err := checkBackends(ctx, api, &ingress)
		if err != nil {
			return nil, err
		}
		for _, p := range append(check(&ingress, classes.Items), unavailable...) {
			lines = append(lines, fmt.Sprintf("%s/%s: %s: %s", ingress.Namespace, ingress.Name, p.reason, p.message))
		}
	}
	return lines, nil
}

// Watch gives every Ingress a warning event for each of its problems. It returns when a watch ends or a class
// changes, and the next call looks at every Ingress again.
func Watch(ctx context.Context, api kubernetes.Interface) error {
	classes, err := api.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	classEvents, err := api.NetworkingV1().IngressClasses().Watch(ctx, metav1.ListOptions{ResourceVersion: classes.ResourceVersion})
	if err != nil {
		return err
	}
	defer classEvents.Stop()
	events, err := api.NetworkingV1().Ingresses(metav1.NamespaceAll).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer events.Stop()
	for {
		select {
		case <-classEvents.ResultChan():
			return nil
		case event := <-events.ResultChan():
			ingress, ok := event.Object.(*networkingv1.Ingress)
			if !ok {
				return nil
			}
			if event.Type == watch.Deleted {
				continue
			}
			if err := warn(ctx, api, ingress); err != nil {
				return err
			}
		}
	}
}

func warn(ctx context.Context, api kubernetes.Interface, ingress *networkingv1.Ingress) error {
	// The watch of the classes may lag behind for a class that was created along with the Ingress.
	classes, err := api.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, p := range check(ingress, classes.Items) {
		_, err := api.CoreV1().Events(ingress.Namespace).Create(ctx, &corev1.Event{
			// The name depends on the message, so that each problem has one event.
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.%.8x", ingress.UID, sha256.Sum256([]byte(p.message)))},
			InvolvedObject: corev1.ObjectReference{
				APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "Ingress", Namespace: ingress.Namespace, Name: ingress.Name, UID: ingress.UID,
			},
			Type: corev1.EventTypeWarning, Reason: p.reason, Message: p.message, Source: corev1.EventSource{Component: "drydock"},
			FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
		}, metav1.CreateOptions{})
		// A namespace that is being deleted takes no events, and must not hold up the Ingresses in others.
		if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}
