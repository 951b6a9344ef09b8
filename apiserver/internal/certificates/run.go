package certificates

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// restInterval only has to notice that time has passed: changes are watched.
	restInterval  = 10 * time.Minute
	retryInterval = 10 * time.Second
)

// Run keeps the certificate and the APIServices current until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, name := range k.config.APIServices {
		watches.Go(func() { k.changed.watch(ctx, k.config.Cluster.Resource(apiServiceResource), name) })
	}
	if k.secret != nil {
		secrets := k.config.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(k.config.Service.Namespace)
		watches.Go(func() { k.changed.watch(ctx, secrets, k.config.Service.secretName()) })
	}

	for ctx.Err() == nil {
		err := k.sync(ctx)
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Cannot keep certificates current", "retryIn", retryInterval)
		}
		wait := restInterval
		if err != nil || k.repairPending() {
			wait = retryInterval
		}
		timer := k.config.Clock.NewTimer(wait)
		select {
		case <-ctx.Done():
		case <-k.changed:
		case <-timer.C():
		}
		timer.Stop()
	}
}

func (k *Keeper) repairPending() bool {
	for _, registration := range k.registrations {
		if registration.overwritten {
			return true
		}
	}
	return false
}

// signal merges any number of changes into one wake-up.
type signal chan struct{}

// Enqueue implements dynamiccertificates.Listener.
func (s signal) Enqueue() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// watch signals each change of one object. Selecting by name lets RBAC list it.
func (s signal) watch(ctx context.Context, client dynamic.ResourceInterface, name string) {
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
