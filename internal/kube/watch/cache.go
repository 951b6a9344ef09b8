// Package watch keeps typed, trimmed copies of Kubernetes objects in memory.
package watch

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
)

// Options narrow and index a Cache.
type Options[T metav1.Object] struct {
	// Namespaces to watch. None means all, and suits cluster-scoped kinds.
	Namespaces    []string
	FieldSelector string
	LabelSelector string
	// Indexes are queried with ByIndex.
	Indexes map[string]func(T) []string
}

// Cache holds one kind. It is safe for concurrent use; the objects that it
// returns are shared, and must not be changed.
type Cache[T metav1.Object] struct {
	informers map[string]cache.SharedIndexInformer // by namespace
	handlers  []cache.ResourceEventHandlerRegistration
	// byNamespace builds that index at its first use, which pods, the largest kind, never have.
	byNamespace sync.Once
}

func newCache[In runtime.Object, T metav1.Object](
	source func(namespace string) cache.ListerWatcher, example In, trim func(In) T, options Options[T],
) *Cache[T] {
	namespaces := options.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	c := &Cache[T]{informers: map[string]cache.SharedIndexInformer{}}
	for _, namespace := range namespaces {
		indexers := cache.Indexers{}
		for name, keys := range options.Indexes {
			indexers[name] = func(object any) ([]string, error) { return keys(object.(T)), nil }
		}
		informer := cache.NewSharedIndexInformer(source(namespace), example, 0, indexers)
		// These fail only on an informer that has started.
		utilruntime.Must(informer.SetWatchErrorHandlerWithContext(newErrorLog()))
		utilruntime.Must(informer.SetTransform(func(object any) (any, error) {
			switch object := object.(type) {
			case listed[T]:
				return object.kept, nil
			case In:
				return trim(object), nil
			}
			return object, nil // already trimmed
		}))
		c.informers[namespace] = informer
	}
	return c
}

// Run fills the cache and keeps it current until ctx ends.
func (c *Cache[T]) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range c.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
}

// HasSynced reports whether the first full list has arrived, and every handler has seen it.
func (c *Cache[T]) HasSynced() bool {
	for _, handler := range c.handlers {
		if !handler.HasSynced() {
			return false
		}
	}
	for _, informer := range c.informers {
		if !informer.HasSynced() {
			return false
		}
	}
	return true
}

// OnChange registers a handler; call it before Run. before is the zero value
// for a new object, and after is for a deleted one.
func (c *Cache[T]) OnChange(handle func(before, after T)) {
	var none T
	for _, informer := range c.informers {
		handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(added any) { handle(none, added.(T)) },
			UpdateFunc: func(before, after any) { handle(before.(T), after.(T)) },
			DeleteFunc: func(deleted any) {
				if tombstone, ok := deleted.(cache.DeletedFinalStateUnknown); ok {
					deleted = tombstone.Obj
				}
				if last, ok := deleted.(T); ok {
					handle(last, none)
				}
			},
		})
		utilruntime.Must(err) // fails only on an informer that has stopped
		c.handlers = append(c.handlers, handler)
	}
}

// Get returns one object.
func (c *Cache[T]) Get(namespace, name string) (object T, found bool) {
	informer := c.informerFor(namespace)
	if informer == nil {
		return object, false
	}
	item, _, _ := informer.GetIndexer().GetByKey(cache.NewObjectName(namespace, name).String())
	object, found = item.(T)
	return object, found
}

// List returns the objects of a namespace, or all of them for "", in no order.
func (c *Cache[T]) List(namespace string) []T {
	if namespace != metav1.NamespaceAll {
		c.byNamespace.Do(func() {
			for _, informer := range c.informers {
				// This fails only for a name that is taken.
				utilruntime.Must(informer.GetIndexer().AddIndexers(cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}))
			}
		})
		return c.ByIndex(namespace, cache.NamespaceIndex, namespace)
	}
	var objects []T
	for _, informer := range c.informers {
		objects = appendTyped(objects, informer.GetIndexer().List())
	}
	return objects
}

// ByIndex returns the objects filed under key. namespace only picks the watch
// to ask, so a key must itself be unique across namespaces.
func (c *Cache[T]) ByIndex(namespace, index, key string) []T {
	informer := c.informerFor(namespace)
	if informer == nil {
		return nil
	}
	items, err := informer.GetIndexer().ByIndex(index, key)
	utilruntime.Must(err) // fails only for an index that Options did not name
	return appendTyped(make([]T, 0, len(items)), items)
}

func (c *Cache[T]) informerFor(namespace string) cache.SharedIndexInformer {
	if informer, ok := c.informers[metav1.NamespaceAll]; ok {
		return informer
	}
	return c.informers[namespace]
}

func appendTyped[T any](objects []T, items []any) []T {
	for _, item := range items {
		objects = append(objects, item.(T))
	}
	return objects
}
