package watch

import (
	"context"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// absentRetry is how soon a CRD that is installed after start-up is noticed.
const absentRetry = 10 * time.Second

type typedClient[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
}

// Builtin watches a built-in kind and keeps what trim returns. client is a
// method of clientset, such as clientset.CoreV1().Pods.
func Builtin[Client typedClient[List], List, In runtime.Object, T metav1.Object](
	clientset any, client func(namespace string) Client, trim func(In) T, options Options[T],
) *Cache[T] {
	source := func(namespace string) cache.ListerWatcher {
		return cache.ToListWatcherWithWatchListSemantics(listWatch(client(namespace), trim, options), clientset)
	}
	example := reflect.New(reflect.TypeFor[In]().Elem()).Interface().(In)
	return newCache(source, example, trim, options)
}

// Custom watches a custom resource and keeps what decode returns. Objects are
// decoded one at a time, so one that does not fit its Go type cannot stop the
// watch: decode records the error in T. While the CRD is absent, the cache is
// empty and counts as synced.
func Custom[T metav1.Object](
	client dynamic.Interface, resource schema.GroupVersionResource, decode func(*unstructured.Unstructured) T, options Options[T],
) *Cache[T] {
	source := func(namespace string) cache.ListerWatcher {
		optional := optionalResource{client.Resource(resource).Namespace(namespace)}
		return cache.ToListWatcherWithWatchListSemantics(listWatch(optional, decode, options), client)
	}
	return newCache(source, &unstructured.Unstructured{}, decode, options)
}

func listWatch[List, In runtime.Object, T metav1.Object](client typedClient[List], trim func(In) T, narrow Options[T]) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return listInPages(ctx, client, trim, metav1.ListOptions{FieldSelector: narrow.FieldSelector, LabelSelector: narrow.LabelSelector})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.FieldSelector, options.LabelSelector = narrow.FieldSelector, narrow.LabelSelector
			return client.Watch(ctx, options)
		},
	}
}

// optionalResource reads a kind whose CRD may not be installed.
type optionalResource struct{ client dynamic.ResourceInterface }

func (r optionalResource) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list, err := r.client.List(ctx, options)
	// A later page must fail, or the earlier ones would pass for the whole list.
	if apierrors.IsNotFound(err) && options.Continue == "" {
		return &unstructured.UnstructuredList{}, nil
	}
	return list, err
}

func (r optionalResource) Watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	for {
		events, err := r.client.Watch(ctx, options)
		// A streaming list must fail, so that the informer falls back to List and syncs.
		if !apierrors.IsNotFound(err) || options.SendInitialEvents != nil {
			return events, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(absentRetry):
		}
	}
}
