// Package kubelet stands in for the kubelets of a cluster. It runs no
// containers: it reports on every bound pod as if it did.
package kubelet

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// UnreadyAnnotation, set to "true" on a pod or in its template, keeps the pod
// Running but not Ready. It can be added and removed at any time.
const UnreadyAnnotation = "test.tidemark.dev/unready"

const workers = 4

// Kubelet is a running stand-in.
type Kubelet struct {
	client       kubernetes.Interface
	startupDelay time.Duration
	pods         corelisters.PodLister
	queue        workqueue.TypedRateLimitingInterface[cache.ObjectName]
	cancel       context.CancelFunc
	running      sync.WaitGroup
}

// Start registers a node with room for any test, and looks after pods until
// Stop. A pod is Pending for startupDelay after its start time, which the API
// rounds down to the second.
func Start(ctx context.Context, client kubernetes.Interface, startupDelay time.Duration) (*Kubelet, error) {
	if err := registerNode(ctx, client); err != nil {
		return nil, err
	}
	onlyBound := informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.FieldSelector = "spec.nodeName!=" })
	pods := informers.NewSharedInformerFactoryWithOptions(client, 0, onlyBound).Core().V1().Pods()
	k := &Kubelet{
		client:       client,
		startupDelay: startupDelay,
		pods:         pods.Lister(),
		queue:        workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]()),
	}
	enqueue := func(pod any) { k.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod))) }
	if _, err := pods.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, pod any) { enqueue(pod) },
	}); err != nil {
		return nil, err
	}

	ctx, k.cancel = context.WithCancel(context.WithoutCancel(ctx))
	k.running.Go(func() { pods.Informer().RunWithContext(ctx) })
	for range workers {
		k.running.Go(func() {
			for k.syncNext(ctx) {
			}
		})
	}
	return k, nil
}

// Stop returns once the stand-in has made its last request.
func (k *Kubelet) Stop() {
	k.cancel()
	k.queue.ShutDown()
	k.running.Wait()
}

func (k *Kubelet) syncNext(ctx context.Context) bool {
	name, shutDown := k.queue.Get()
	if shutDown {
		return false
	}
	defer k.queue.Done(name)

	// After a conflict, the newer version of the pod arrives by the watch.
	err := k.sync(ctx, name)
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || ctx.Err() != nil {
		k.queue.Forget(name)
		return true
	}
	utilruntime.HandleErrorWithContext(ctx, err, "Syncing pod", "pod", name)
	k.queue.AddRateLimited(name)
	return true
}

func (k *Kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		return err
	}
	client := k.client.CoreV1().Pods(name.Namespace)
	if pod.DeletionTimestamp != nil {
		options := metav1.NewDeleteOptions(0)
		// A StatefulSet may already have reused the name.
		options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
		return client.Delete(ctx, pod.Name, *options)
	}

	updated := pod.DeepCopy()
	if untilStarted := advance(updated, k.startupDelay, time.Now()); untilStarted > 0 {
		k.queue.AddAfter(name, untilStarted)
	}
	if equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		return nil
	}
	_, err = client.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}
