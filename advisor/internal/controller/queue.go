// Package controller has the work queue of the controllers below it, which decide and act.
package controller

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// Reconcile deals with one autoscaler. It returns when to do so again if nothing changes, or zero.
type Reconcile func(context.Context, autoscaler.Ref) (recheck time.Time, err error)

// Queue holds the autoscalers that are due. No two workers get the same one at once.
type Queue struct {
	workqueue.TypedRateLimitingInterface[autoscaler.Ref]
	clock clock.Clock
}

// NewQueue returns a queue, which has Prometheus series if it has a name.
func NewQueue(name string, clock clock.WithTicker) *Queue {
	return &Queue{workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[autoscaler.Ref](10*time.Millisecond, 15*time.Second),
		workqueue.TypedRateLimitingQueueConfig[autoscaler.Ref]{Name: name, Clock: clock}), clock}
}

// Run works until ctx ends, and retries with backoff after an error.
func (q *Queue) Run(ctx context.Context, workers int, reconcile Reconcile) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for q.reconcileNext(ctx, reconcile) {
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	running.Wait()
}

func (q *Queue) reconcileNext(ctx context.Context, reconcile Reconcile) bool {
	ref, shutDown := q.Get()
	if shutDown || ctx.Err() != nil {
		return false
	}
	defer q.Done(ref)

	recheck, err := reconcile(ctx, ref)
	if !recheck.IsZero() {
		q.AddAfter(ref, recheck.Sub(q.clock.Now()))
	}
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Deciding again", "kind", ref.Kind, "autoscaler", ref.NamespacedName(), "cause", err)
		q.AddRateLimited(ref)
	} else {
		q.Forget(ref)
	}
	return true
}
