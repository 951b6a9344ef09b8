// Package wakeup wakes a loop when one of a few named objects changes.
package wakeup

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// Signal merges any number of changes into one wake-up.
type Signal chan struct{}

// New returns a Signal that has not fired.
func New() Signal { return make(Signal, 1) }

// Enqueue implements dynamiccertificates.Listener.
func (s Signal) Enqueue() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Watch signals each change of one object. Selecting by name lets RBAC list it.
func (s Signal) Watch(ctx context.Context, client dynamic.ResourceInterface, name string) {
	selector := fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &unstructured.Unstructured{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.FieldSelector = selector
				return client.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.FieldSelector = selector
				return client.Watch(ctx, options)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { s.Enqueue() },
			UpdateFunc: func(_, _ any) { s.Enqueue() },
			DeleteFunc: func(any) { s.Enqueue() },
		},
	})
	informer.RunWithContext(ctx)
}
