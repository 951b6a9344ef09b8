package recommendations

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// sharedQueries has watches that ask for the same take turns at computing it. The zero value is ready.
type sharedQueries struct {
	mu      sync.Mutex
	byQuery map[queryKey]*sharedQuery
}

type queryKey struct{ namespace, labels, fields string }

type sharedQuery struct {
	query
	watches int // guarded by the lock of sharedQueries

	mu     sync.Mutex
	latest snapshot
}

// snapshot is shared, and must not be changed.
type snapshot struct {
	*v1alpha1.RecommendationList
	taken time.Time
	// events lead here from the version called previous, at which most watches are.
	previous string
	events   []watch.Event
}

// changesSince returns the events that lead from an earlier snapshot to this one.
func (s snapshot) changesSince(earlier snapshot) []watch.Event {
	switch earlier.ResourceVersion {
	case s.ResourceVersion:
		return nil
	case s.previous:
		return s.events
	}
	return changes(earlier.Items, s.Items)
}

// join returns the query's one sharedQuery, which lasts until all that have joined leave.
func (s *sharedQueries) join(q query) (shared *sharedQuery, leave func()) {
	key := queryKey{q.namespace, q.labels.String(), q.fields.String()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byQuery == nil {
		s.byQuery = map[queryKey]*sharedQuery{}
	}
	if s.byQuery[key] == nil {
		s.byQuery[key] = &sharedQuery{query: q}
	}
	shared = s.byQuery[key]
	shared.watches++
	return shared, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if shared.watches--; shared.watches == 0 {
			delete(s.byQuery, key)
		}
	}
}

// after returns a snapshot that is newer than a watch's own, computing one only
// if no other watch has within the last period.
func (q *sharedQuery) after(own snapshot, source Source, clock clock.PassiveClock) (snapshot, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := clock.Now()
	if q.latest.taken.After(own.taken) && now.Sub(q.latest.taken) <= periodOf(own) {
		return q.latest, nil
	}
	list, err := q.run(source)
	if err != nil {
		return own, err
	}
	events := snapshot{RecommendationList: list}.changesSince(own)
	q.latest = snapshot{list, now, own.ResourceVersion, events}
	return q.latest, nil
}

// periodOf bounds a watch's cost: one on more recommendations looks less often.
func periodOf(s snapshot) time.Duration {
	return watchPeriod * time.Duration(max((len(s.Items)+watchedPerPeriod-1)/watchedPerPeriod, 1))
}
