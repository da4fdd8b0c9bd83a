// Package manifest reads drydock's own Kubernetes objects from YAML, and finds, creates and removes them in the API.
package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/drydock/drydock/internal/apiclient"
)

// Parse returns the objects in the documents.
func Parse(text string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if object.Object != nil {
			objects = append(objects, object)
		}
	}
}

// Ref returns an object that has only a name, to look for.
func Ref(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Resource returns the client for an object of a built-in kind.
func Resource(client dynamic.Interface, object *unstructured.Unstructured) dynamic.ResourceInterface {
	plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return client.Resource(plural).Namespace(object.GetNamespace())
}

// Find returns the object as the API has it, or nil.
func Find(ctx context.Context, client dynamic.Interface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	found, err := Resource(client, object).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, apiclient.IgnoreNotFound(err)
	}
	return found, nil
}

// Missing returns those of the objects that the API does not have.
func Missing(ctx context.Context, client dynamic.Interface, objects []*unstructured.Unstructured) (missing []*unstructured.Unstructured, err error) {
	for _, object := range objects {
		if found, err := Find(ctx, client, object); err != nil {
			return nil, err
		} else if found == nil {
			missing = append(missing, object)
		}
	}
	return missing, nil
}

// Describe names an object for a message.
func Describe(object *unstructured.Unstructured) string {
	return "the " + object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}

// CreateMissing creates those objects of the YAML documents that the API does not have.
func CreateMissing(ctx context.Context, client dynamic.Interface, text string) error {
	objects, err := Parse(text)
	if err != nil {
		return err
	}
	missing, err := Missing(ctx, client, objects)
	for _, object := range missing {
		if _, err := Resource(client, object).Create(ctx, object, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("create %s: %w", Describe(object), err)
		}
	}
	return err
}

// ApplyOptions are for a server-side apply in drydock's name.
func ApplyOptions() metav1.ApplyOptions {
	return metav1.ApplyOptions{FieldManager: "drydock", Force: true}
}
