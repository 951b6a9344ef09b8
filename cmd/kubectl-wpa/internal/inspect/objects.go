// Package inspect reads the objects that show how a cluster's autoscaling is
// set up. It decodes only the fields that it needs, so that a fault in another
// field cannot hide an object.
package inspect

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
)

const pageSize = 500

// The field managers under which the programs write.
const (
	TidemarkManager = "tidemark"
	DatadogManager  = "wpa-controller"
)

// Listing is the outcome of List.
type Listing[T any] struct {
	Items []T
	// Undecodable are the objects that do not fit T.
	Undecodable []Undecodable
	// Err is why the list could not be read.
	Err error
}

// Undecodable is an object of which only the name is known.
type Undecodable struct {
	Namespace, Name string
	Err             error
}

// List reads all pages, and keeps only what T holds.
func List[T any](ctx context.Context, client dynamic.ResourceInterface, options metav1.ListOptions) Listing[T] {
	var listing Listing[T]
	options.Limit = pageSize
	for {
		page, err := client.List(ctx, options)
		if err != nil {
			return Listing[T]{Err: err}
		}
		for i := range page.Items {
			object := &page.Items[i]
			if item, err := Decode[T](object); err != nil {
				listing.Undecodable = append(listing.Undecodable, Undecodable{object.GetNamespace(), object.GetName(), err})
			} else {
				listing.Items = append(listing.Items, *item)
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return listing
		}
	}
}

// Get reads one object.
func Get[T any](ctx context.Context, client dynamic.ResourceInterface, name string) (*T, error) {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return Decode[T](object)
}

// Decode ignores the fields that T lacks.
func Decode[T any](object *unstructured.Unstructured) (*T, error) {
	var decoded T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded); err != nil {
		return nil, fmt.Errorf("it cannot be decoded: %w", err)
	}
	return &decoded, nil
}

// LastStatusWriter is the field manager that changed an object's status last, or "".
func LastStatusWriter(object *metav1.ObjectMeta) (manager string) {
	var at time.Time
	for _, entry := range object.ManagedFields {
		if entry.Subresource == "status" && entry.Time != nil && !entry.Time.Time.Before(at) {
			manager, at = entry.Manager, entry.Time.Time
		}
	}
	return manager
}
