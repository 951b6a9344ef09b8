// Package poller polls, in the background, what decisions need but cannot watch.
// Each key has its own goroutine, so a slow source delays only its own readers.
package poller

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

// Fetch reads a key's source once.
type Fetch[K comparable, V any] func(context.Context, K) (V, error)

// Set holds the feeds of one kind. A feed runs while it has a reader. It is
// safe for concurrent use.
type Set[K comparable, V any] struct {
	clock  clock.Clock
	notify func(reader autoscaler.Ref)
	board  *sharedstate.Board
	topic  string

	mu       sync.RWMutex
	feeds    map[K]*feed[V]
	followed map[autoscaler.Ref][]K
}

// NewSet returns a set that every replica polls for itself. It calls notify,
// which must not block, for each reader after each fetch.
func NewSet[K comparable, V any](clock clock.Clock, notify func(reader autoscaler.Ref)) *Set[K, V] {
	return &Set[K, V]{clock: clock, notify: notify, feeds: map[K]*feed[V]{}, followed: map[autoscaler.Ref][]K{}}
}

// NewSharedSet returns a set that only the leader polls. K and V travel as JSON.
func NewSharedSet[K comparable, V any](clock clock.Clock, notify func(autoscaler.Ref), board *sharedstate.Board, topic string) *Set[K, V] {
	s := NewSet[K, V](clock, notify)
	s.board, s.topic = board, topic
	board.OnRoleChange(func() {
		s.mu.RLock()
		defer s.mu.RUnlock()
		for _, f := range s.feeds {
			f.refresh.Fire()
		}
	})
	return s
}

// Follow replaces the keys that a reader follows. A feed that is new calls
// fetch until ctx ends or its last reader leaves.
func (s *Set[K, V]) Follow(ctx context.Context, reader autoscaler.Ref, fetch Fetch[K, V], keys ...K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		if s.feeds[key] == nil {
			s.feeds[key] = s.start(ctx, key, fetch)
		}
		s.feeds[key].readers[reader] = struct{}{}
	}
	s.keepOnly(reader, keys)
}

// Leave ends the reader's interest, if it has any.
func (s *Set[K, V]) Leave(reader autoscaler.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepOnly(reader, nil)
}

func (s *Set[K, V]) start(ctx context.Context, key K, fetch Fetch[K, V]) *feed[V] {
	ctx, stop := context.WithCancel(ctx)
	f := &feed[V]{
		notice: sharedstate.KeyOf(s.topic, key), readers: map[autoscaler.Ref]struct{}{}, refresh: wake.NewSignal(), stop: stop,
	}
	sharedstate.Follow(s.board, f.notice, func(notice published[V]) { s.inherit(f, notice) })
	go s.poll(ctx, f, key, fetch)
	return f
}

func (s *Set[K, V]) keepOnly(reader autoscaler.Ref, keys []K) {
	for _, key := range s.followed[reader] {
		f := s.feeds[key]
		if f == nil || slices.Contains(keys, key) {
			continue
		}
		if delete(f.readers, reader); len(f.readers) == 0 {
			f.stop()
			s.board.Leave(f.notice)
			delete(s.feeds, key)
		}
	}
	if s.followed[reader] = keys; len(keys) == 0 {
		delete(s.followed, reader)
	}
}

// Get reads from memory.
func (s *Set[K, V]) Get(key K) Result[V] {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if f := s.feeds[key]; f != nil {
		return f.current(s.clock.Now())
	}
	return Result[V]{}
}

// Refresh brings forward the next fetch of the reader's feeds.
func (s *Set[K, V]) Refresh(reader autoscaler.Ref) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, key := range s.followed[reader] {
		s.feeds[key].refresh.Fire()
	}
}

func (s *Set[K, V]) tellReaders(f *feed[V]) {
	s.mu.RLock()
	readers := slices.Collect(maps.Keys(f.readers))
	s.mu.RUnlock()
	for _, reader := range readers {
		s.notify(reader)
	}
}
