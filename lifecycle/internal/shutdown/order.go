package shutdown

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
)

// turn orders the pods, so that those which a pod may need as it ends still serve.
type turn int

const (
	// client is a pod that no Service selects.
	client turn = iota
	server
	// store is a server that has a claim, such as a database.
	store
	// system is a pod in kube-system or of a system priority, such as a CNI or a storage driver.
	system
)

// systemPriority is that of the class system-cluster-critical.
const systemPriority = 2_000_000_000

// describe adds to the pods what only the API knows.
func (r Request) describe(ctx context.Context, api kubernetes.Interface, pods []*pod) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	objects, podsErr := api.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	services, servicesErr := api.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err := errors.Join(podsErr, servicesErr); err != nil {
		return err
	}
	for _, p := range pods {
		if i := slices.IndexFunc(objects.Items, func(object corev1.Pod) bool { return string(object.UID) == p.sandbox.Metadata.Uid }); i >= 0 {
			p.turn, p.sidecars = max(p.turn, turnOf(objects.Items[i], services.Items)), sidecarsOf(objects.Items[i])
		}
	}
	return nil
}

func turnOf(pod corev1.Pod, services []corev1.Service) turn {
	selects := func(s corev1.Service) bool {
		return s.Namespace == pod.Namespace && len(s.Spec.Selector) > 0 && k8slabels.SelectorFromSet(s.Spec.Selector).Matches(k8slabels.Set(pod.Labels))
	}
	switch {
	case pod.Spec.Priority != nil && *pod.Spec.Priority >= systemPriority:
		return system
	case !slices.ContainsFunc(services, selects):
		return client
	case slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }):
		return store
	}
	return server
}

func sidecarsOf(pod corev1.Pod) (names []string) {
	for _, c := range pod.Spec.InitContainers {
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			names = append(names, c.Name)
		}
	}
	return names
}
