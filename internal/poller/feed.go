package poller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/wake"
)

const (
	// period matches the HPA's sync and metrics-server's usual resolution.
	period  = 15 * time.Second
	timeout = 12 * time.Second
	// minGap bounds the calls that Refresh can cause.
	minGap = 500 * time.Millisecond
	// shelfLife is how long a result stands with no newer attempt. An older one
	// tells of a time when no replica led, not of the source.
	shelfLife = 4 * period
	// replyLife is how long a value outlasts failing calls, as a Datadog value does by default.
	replyLife = 2 * time.Minute
	// maxReplyAge is when a value's own timestamp makes it stale, so that it can only add replicas.
	maxReplyAge = 10 * time.Minute
)

// Result is the state of one feed. It is the zero value until a fetch has ended.
type Result[V any] struct {
	// Value is from the last fetch that succeeded, which started at Fetched.
	Value   V
	Fetched time.Time
	// Err is from the latest fetch, which started at tried.
	Err   error
	tried time.Time
}

// Awaited reports whether the first fetch is still under way.
func (r Result[V]) Awaited() bool { return r.Err == nil && r.Fetched.IsZero() }

// Usable reports whether there is a value to go by, and what is wrong with it or
// its source. stamped is the time that the value itself gives.
func (r Result[V]) Usable(stamped, now time.Time) (usable bool, problem error) {
	usable = now.Sub(r.Fetched) < replyLife
	if r.Err == nil && usable && now.Sub(stamped) > maxReplyAge {
		return true, fmt.Errorf("its reply is dated %s, over %s ago; check the source behind it", stamped.UTC().Format(time.RFC3339), maxReplyAge)
	}
	return usable, r.Err
}

// published is a Result as replicas share it.
type published[V any] struct {
	Value   *V        `json:"value"`
	Fetched time.Time `json:"fetched,omitzero"`
	Error   string    `json:"error,omitempty"`
	Tried   time.Time `json:"tried"`
}

// Validate implements sharedstate.Validator, and asks V if that is one too.
func (p published[V]) Validate(now time.Time) error {
	switch {
	case p.Tried.After(now.Add(shelfLife)) || p.Fetched.After(p.Tried):
		return errors.New("it is dated in the future, and so would never expire")
	case p.Fetched.IsZero():
		return nil
	case p.Value == nil:
		return errors.New("it has no value")
	}
	if validator, can := any(p.Value).(sharedstate.Validator); can {
		return validator.Validate(p.Fetched.Add(timeout))
	}
	return nil
}

type feed[V any] struct {
	notice  sharedstate.Key
	result  atomic.Pointer[Result[V]]
	readers map[autoscaler.Ref]struct{} // guarded by the set's lock
	refresh wake.Signal
	stop    context.CancelFunc
}

func (f *feed[V]) current(now time.Time) Result[V] {
	if result := f.result.Load(); result != nil && now.Sub(result.tried) <= shelfLife {
		return *result
	}
	return Result[V]{}
}

func (s *Set[K, V]) poll(ctx context.Context, f *feed[V], key K, fetch Fetch[K, V]) {
	for ctx.Err() == nil {
		started := s.clock.Now()
		if s.board.Polling() {
			bounded, cancel := context.WithTimeout(ctx, timeout)
			value, err := fetch(bounded, key)
			if cancel(); ctx.Err() != nil {
				return
			}
			s.store(f, value, err, started)
		}
		wake.Sleep(ctx, s.clock, minGap, nil)
		wake.Sleep(ctx, s.clock, period-s.clock.Since(started), f.refresh)
	}
}

func (s *Set[K, V]) store(f *feed[V], value V, err error, started time.Time) {
	result := f.current(started)
	if result.Err, result.tried = err, started; err == nil {
		result.Value, result.Fetched = value, started
	}
	f.result.Store(&result)
	s.tellReaders(f)

	notice := published[V]{Value: &result.Value, Fetched: result.Fetched, Tried: started}
	if err != nil {
		notice.Error = err.Error()
	}
	s.board.Post(f.notice, notice)
}

func (s *Set[K, V]) inherit(f *feed[V], notice published[V]) {
	result := Result[V]{Fetched: notice.Fetched, tried: notice.Tried}
	if !notice.Fetched.IsZero() {
		result.Value = *notice.Value
	}
	if notice.Error != "" {
		result.Err = errors.New(notice.Error)
	}
	f.result.Store(&result)
	go s.tellReaders(f) // Follow, which holds the lock, may be the caller
}
