package sharedstate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	// gap between writes is how far followers lag, and costs at most 30 requests a minute for each shard.
	gap          = 2 * time.Second
	writeTimeout = 5 * time.Second
	// grace is how long a notice waits for a follower. It spans a start-up, in
	// which the board is read before the autoscalers are.
	grace = 5 * time.Minute
)

// storedShard is what this replica last wrote.
type storedShard struct {
	version string
	values  values
}

// Run follows the board, and publishes while polling, until ctx ends.
func (b *Board) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { b.shards.Run(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), b.shards.HasSynced) {
		return
	}
	b.loaded.Store(true)
	b.announceRole()

	var lastComplaint time.Time
	for ctx.Err() == nil {
		wake.Sleep(ctx, b.clock, grace, b.posted)
		if err := b.publish(ctx); err != nil && ctx.Err() == nil {
			b.posted.Fire()
			if !apierrors.IsConflict(err) && b.clock.Since(lastComplaint) > time.Minute {
				lastComplaint = b.clock.Now()
				klog.ErrorS(err, "Cannot share values with the other replicas; will retry")
			}
		}
		wake.Sleep(ctx, b.clock, gap, nil)
	}
	if err := b.publish(context.WithoutCancel(ctx)); err != nil {
		klog.ErrorS(err, "Cannot hand the latest values over; the next leader will fetch them")
	}
}

// current forgets the notices that nobody wants, and returns the rest.
func (b *Board) current() values {
	now := b.clock.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	all := make(values, len(b.notices))
	for key, n := range b.notices {
		switch {
		case n.receive == nil && (n.own || now.Sub(n.unwanted) > grace):
			delete(b.notices, key)
		case n.value != nil:
			all[key] = n.value
		}
	}
	return all
}

func (b *Board) publish(ctx context.Context) error {
	all := b.current()
	if !b.Polling() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var problems []error
	for index, wanted := range split(all) {
		problems = append(problems, b.store(ctx, index, wanted))
	}
	return errors.Join(problems...)
}

func (b *Board) store(ctx context.Context, index int, wanted values) error {
	next, last := shard{ObjectMeta: metav1.ObjectMeta{Name: shardName(index)}}, &b.stored[index]
	seen, exists := b.shards.Get(b.namespace, next.Name)
	switch {
	case !exists: // deleted, or too new for the watch, which write finds out
		*last = storedShard{}
	case watch.Newer(last.version, seen.ResourceVersion):
		next.ResourceVersion = last.version
	default:
		next.ResourceVersion = seen.ResourceVersion
	}
	same := func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }
	if next.ResourceVersion == last.version && maps.EqualFunc(wanted, last.values, same) {
		return nil
	}

	content, omitted, err := maps.Clone(wanted).encode()
	if err != nil {
		return err
	}
	if omitted > 0 {
		klog.InfoS("Some values are too large to share, so only the leader knows them", "count", omitted, "configMap", next.Name)
	}
	next.content = content
	written, err := b.write(ctx, next.configMap())
	if err != nil {
		*last = storedShard{}
		return err
	}
	*last = storedShard{written.ResourceVersion, wanted}
	return nil
}

// write relies on its client to send nothing once the Lease may have passed to another replica.
func (b *Board) write(ctx context.Context, next *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	if next.ResourceVersion == "" {
		created, err := b.client.Create(ctx, next, metav1.CreateOptions{FieldManager: statusqueue.FieldManager})
		if !apierrors.IsAlreadyExists(err) {
			return created, err
		}
		// The watch lags, or somebody removed the label that it goes by.
		existing, err := b.client.Get(ctx, next.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		next.ResourceVersion = existing.ResourceVersion
	}
	return b.client.Update(ctx, next, metav1.UpdateOptions{FieldManager: statusqueue.FieldManager})
}
