package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/retry"
)

// Apply applies each document of a YAML manifest, server-side. Objects that
// need a namespace and name none go into the one given.
func (c *ControlPlane) Apply(ctx context.Context, namespace, manifest string) error {
	objects, err := Decode(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := c.ApplyObject(ctx, namespace, object); err != nil {
			return err
		}
	}
	return nil
}

// ApplyObject is Apply for one decoded object.
func (c *ControlPlane) ApplyObject(ctx context.Context, namespace string, object *unstructured.Unstructured) error {
	mapping, err := c.awaitMapping(ctx, object.GroupVersionKind())
	if err != nil {
		return err
	}
	namespace = cmp.Or(object.GetNamespace(), namespace)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = metav1.NamespaceNone
	}
	options := metav1.ApplyOptions{FieldManager: "test", Force: true}
	if _, err := c.Dynamic.Resource(mapping.Resource).Namespace(namespace).Apply(ctx, object.GetName(), object, options); err != nil {
		return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// awaitMapping allows for a kind whose CRD was applied a moment ago.
func (c *ControlPlane) awaitMapping(ctx context.Context, kind schema.GroupVersionKind) (mapping *meta.RESTMapping, err error) {
	retriable := func(err error) bool { return meta.IsNoMatchError(err) && ctx.Err() == nil }
	err = retry.OnError(wait.Backoff{Duration: 200 * time.Millisecond, Steps: 100}, retriable, func() error {
		if mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			c.mapper.Reset()
		}
		return err
	})
	return mapping, err
}

// Decode splits a YAML manifest into its objects.
func Decode(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("decoding a manifest: %w", err)
		}
		if len(document.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, fmt.Errorf("decoding a manifest: %w", err)
		}
		objects = append(objects, object)
	}
}
