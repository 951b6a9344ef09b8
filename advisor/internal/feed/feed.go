// Package feed polls, in the background, what decisions need but cannot watch.
// Each key has its own goroutine, so a slow source delays only its own readers.
package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
)

const (
	// period matches the HPA's sync and metrics-server's usual resolution.
	period  = 15 * time.Second
	timeout = 12 * time.Second
	// minGap bounds the calls that Refresh can cause.
	minGap = 500 * time.Millisecond
)

// Result is the state of one feed. It is the zero value until a fetch has ended.
type Result[V any] struct {
	// Value is from the last fetch that succeeded, which started at Fetched.
	Value   V
	Fetched time.Time
	// Err is from the latest fetch.
	Err error
}

// Awaited reports whether the first fetch is still under way.
func (r Result[V]) Awaited() bool { return r.Err == nil && r.Fetched.IsZero() }

// Fetch reads a feed's source once.
type Fetch[V any] func(context.Context) (V, error)

// Set holds the feeds of one kind. A feed runs while it has a reader, and a
// reader follows at most one. It is safe for concurrent use.
type Set[K comparable, V any] struct {
	clock  clock.Clock
	notify func(reader types.NamespacedName)

	mu       sync.RWMutex
	feeds    map[K]*feed[V]
	followed map[types.NamespacedName]K
}

type feed[V any] struct {
	result  Result[V]
	readers map[types.NamespacedName]struct{}
	refresh chan struct{}
	stop    context.CancelFunc
}

// NewSet returns a set that calls notify for each reader after each fetch.
func NewSet[K comparable, V any](clock clock.Clock, notify func(reader types.NamespacedName)) *Set[K, V] {
	return &Set[K, V]{clock: clock, notify: notify, feeds: map[K]*feed[V]{}, followed: map[types.NamespacedName]K{}}
}

// Follow makes key the reader's feed. If that feed is new, it calls fetch until
// ctx ends or its last reader leaves.
func (s *Set[K, V]) Follow(ctx context.Context, reader types.NamespacedName, key K, fetch Fetch[V]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if followed, ok := s.followed[reader]; ok && followed == key {
		return
	}
	s.leave(reader)
	f := s.feeds[key]
	if f == nil {
		f = &feed[V]{readers: map[types.NamespacedName]struct{}{}, refresh: make(chan struct{}, 1)}
		ctx, f.stop = context.WithCancel(ctx)
		s.feeds[key] = f
		go s.poll(ctx, f, fetch)
	}
	f.readers[reader], s.followed[reader] = struct{}{}, key
}

// Leave ends the reader's interest, if it has any.
func (s *Set[K, V]) Leave(reader types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leave(reader)
}

func (s *Set[K, V]) leave(reader types.NamespacedName) {
	key, ok := s.followed[reader]
	if !ok {
		return
	}
	f := s.feeds[key]
	delete(s.followed, reader)
	delete(f.readers, reader)
	if len(f.readers) == 0 {
		f.stop()
		delete(s.feeds, key)
	}
}

// Get reads from memory.
func (s *Set[K, V]) Get(key K) Result[V] {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if f := s.feeds[key]; f != nil {
		return f.result
	}
	return Result[V]{}
}

// Refresh brings forward the next fetch of the reader's feed, if it has one.
func (s *Set[K, V]) Refresh(reader types.NamespacedName) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if key, ok := s.followed[reader]; ok {
		select {
		case s.feeds[key].refresh <- struct{}{}:
		default:
		}
	}
}

func (s *Set[K, V]) poll(ctx context.Context, f *feed[V], fetch Fetch[V]) {
	for {
		started := s.clock.Now()
		bounded, cancel := context.WithTimeout(ctx, timeout)
		value, err := fetch(bounded)
		cancel()
		if ctx.Err() != nil {
			return
		}
		for _, reader := range s.store(f, Result[V]{value, started, err}) {
			s.notify(reader)
		}
		s.sleep(ctx, minGap, nil)
		s.sleep(ctx, period-s.clock.Since(started), f.refresh)
	}
}

func (s *Set[K, V]) store(f *feed[V], result Result[V]) []types.NamespacedName {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.result.Err = result.Err; result.Err == nil {
		f.result = result
	}
	return slices.Collect(maps.Keys(f.readers))
}

func (s *Set[K, V]) sleep(ctx context.Context, duration time.Duration, interrupt <-chan struct{}) {
	if duration <= 0 {
		return
	}
	timer := s.clock.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C():
	case <-interrupt:
	}
}
