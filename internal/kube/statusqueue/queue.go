// Package statusqueue schedules status writes: changes of state at once, and
// changes of a value alone from one shared budget, oldest first.
package statusqueue

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	// FieldManager names Tidemark in the managedFields of all that it writes.
	FieldManager = "tidemark"
	// DefaultBudget, in writes a second, shows every value of 90 objects at the
	// default refresh period.
	DefaultBudget rate.Limit = 3
	// With a longer backlog, values are minutes old however fast they are
	// written, so each write counts backlogPrice times.
	longBacklog, backlogPrice = 300, 3

	burst        = 10
	workers      = 4
	writeTimeout = 15 * time.Second
)

// Writer writes the status of one kind. It must be comparable, as a pointer is.
type Writer interface {
	// WriteStatus writes the object's status as it should be now, if that
	// differs from the stored one. It is never called twice at once for one
	// name, and is called again with backoff after any error but NotFound.
	WriteStatus(ctx context.Context, name types.NamespacedName) error
}

type item struct {
	writer Writer
	name   types.NamespacedName
}

// Queue is safe for concurrent use.
type Queue struct {
	due      workqueue.TypedRateLimitingInterface[item]
	deferred workqueue.TypedInterface[item]
	budget   *rate.Limiter
}

// New returns a queue that spends at most budget on deferred writes.
func New(budget rate.Limit) *Queue {
	return &Queue{
		due: workqueue.NewTypedRateLimitingQueueWithConfig(
			workqueue.NewTypedItemExponentialFailureRateLimiter[item](20*time.Millisecond, 30*time.Second),
			workqueue.TypedRateLimitingQueueConfig[item]{Name: "status"}),
		deferred: workqueue.NewTyped[item](),
		budget:   rate.NewLimiter(budget, burst),
	}
}

// Now asks for a write at once, because a decision or condition changed.
func (q *Queue) Now(writer Writer, name types.NamespacedName) { q.due.Add(item{writer, name}) }

// Eventually asks for a write when the budget allows, because only a value
// changed. Asking again keeps the object's place in the queue.
func (q *Queue) Eventually(writer Writer, name types.NamespacedName) {
	q.deferred.Add(item{writer, name})
}

// Run writes until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { q.release(ctx) })
	for range workers {
		running.Go(func() {
			for q.writeNext(ctx) {
			}
		})
	}
	<-ctx.Done()
	q.deferred.ShutDown()
	q.due.ShutDown()
	running.Wait()
}

func (q *Queue) release(ctx context.Context) {
	for q.budget.WaitN(ctx, q.price()) == nil {
		// While the cluster is slow, values would pile up ahead of the next change of state.
		if q.due.Len() >= burst {
			continue
		}
		next, shutDown := q.deferred.Get()
		if shutDown {
			return
		}
		q.deferred.Done(next)
		q.due.Add(next)
	}
}

func (q *Queue) price() int {
	if q.deferred.Len() > longBacklog {
		return backlogPrice
	}
	return 1
}

func (q *Queue) writeNext(ctx context.Context) bool {
	next, shutDown := q.due.Get()
	if shutDown || ctx.Err() != nil {
		return false
	}
	defer q.due.Done(next)

	bounded, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := next.writer.WriteStatus(bounded, next.name)
	if err == nil || apierrors.IsNotFound(err) {
		q.due.Forget(next)
		return true
	}
	if !apierrors.IsConflict(err) && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot write status; will retry", "object", next.name)
	}
	q.due.AddRateLimited(next)
	return true
}
