package sharedstate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/shards"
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

// encodedShard saves compressing values that have not changed.
type encodedShard struct {
	values  values
	content []byte
}

// Run follows the board, and publishes while polling, until ctx ends.
func (b *Board) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { b.shards.Watch.Run(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), b.shards.Watch.HasSynced) {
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
	if len(wanted) == 0 && b.shards.Get(index).Name == "" {
		return nil // a shard is created only once it is needed
	}
	last := &b.encoded[index]
	if last.content == nil || !maps.EqualFunc(wanted, last.values, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		content, omitted, err := maps.Clone(wanted).encode()
		if err != nil {
			return err
		}
		if *last = (encodedShard{wanted, content}); omitted > 0 {
			klog.InfoS("Some values are too large to share, so only the leader knows them", "count", omitted, "configMap", layout.Name(index))
		}
	}
	return b.shards.Update(ctx, index, func(shards.Entries) shards.Entries { return shards.Entries{entryName: last.content} })
}
