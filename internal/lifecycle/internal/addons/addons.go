// Package addons puts an addon's objects into a cluster and takes them out.
package addons

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/drydock/drydock/internal/lifecycle/spec"
)

//go:embed ingress.yaml
var ingressManifest string

//go:embed metrics-server.yaml
var metricsManifest string

// label marks an object as an addon's. Only marked objects are ever deleted.
const label = "drydock.internal/addon"

// Addon is a set of objects around one Deployment in kube-system.
type Addon struct {
	Name       string
	Deployment string
	manifest   string
}

// Named returns one of spec.AddonNames.
func Named(name string) Addon {
	return Addon{Name: name, Deployment: "drydock-" + name, manifest: map[string]string{spec.Ingress: ingressManifest, spec.Metrics: metricsManifest}[name]}
}

// Selector matches the addon's pods.
func (a Addon) Selector() string { return "app.kubernetes.io/name=" + a.Deployment }

func (a Addon) objects() ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(a.manifest)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		object.SetLabels(map[string]string{label: a.Name})
		objects = append(objects, object)
	}
}

func resource(client dynamic.Interface, object *unstructured.Unstructured) dynamic.ResourceInterface {
	plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return client.Resource(plural).Namespace(object.GetNamespace())
}

// owned reports whether the object exists, and whether it is the addon's.
func (a Addon) owned(ctx context.Context, client dynamic.Interface, object *unstructured.Unstructured) (exists, ours bool, err error) {
	current, err := resource(client, object).Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, false, nil
	}
	return err == nil, err == nil && current.GetLabels()[label] == a.Name, err
}

// Apply creates or updates the objects. The controller talks to apiServer
// directly, so that it works without kube-proxy too.
func (a Addon) Apply(ctx context.Context, client dynamic.Interface, image string, apiServer netip.AddrPort) error {
	objects, err := a.objects()
	if err != nil {
		return err
	}
	for _, object := range objects {
		exists, ours, err := a.owned(ctx, client, object)
		if err != nil {
			return err
		}
		if exists && !ours {
			return fmt.Errorf("the %s %q exists and is not drydock's; delete it first", object.GetKind(), object.GetName())
		}
		if object.GetKind() == "Deployment" {
			if err := fillIn(object, image, apiServer); err != nil {
				return err
			}
		}
		if _, err := resource(client, object).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "drydock", Force: true}); err != nil {
			return fmt.Errorf("apply the %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func fillIn(object *unstructured.Unstructured, image string, apiServer netip.AddrPort) (err error) {
	var deployment appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
		return err
	}
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Image = image
	container.Env = append(container.Env,
		corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: apiServer.Addr().String()},
		corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: strconv.Itoa(int(apiServer.Port()))})
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&deployment)
	return err
}

// Remove deletes the objects. The controller's pods end a moment later.
func (a Addon) Remove(ctx context.Context, client dynamic.Interface) error {
	objects, err := a.objects()
	if err != nil {
		return err
	}
	for _, object := range slices.Backward(objects) {
		_, ours, err := a.owned(ctx, client, object)
		if ours {
			err = resource(client, object).Delete(ctx, object.GetName(), metav1.DeleteOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete the %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}
