package schedule

import (
	"maps"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// AdHocIdle is how long an ad-hoc query is refreshed after its latest read.
const AdHocIdle = 5 * time.Minute

// Request returns a key's slot. A key that nothing retains is added as ad hoc.
// Once it has been asked for twice, it is kept fresh while its slot is touched.
func (s *Scheduler) Request(now time.Time, key store.Key) *store.Slot {
	e, known := s.entries[key]
	if !known {
		if len(s.adHoc) >= s.config.MaxAdHoc {
			s.remove(s.leastWanted())
		}
		e = s.add(now, key, nil)
		_, askedBefore := s.askedOnce[key]
		e.oneOff = !askedBefore
		s.adHoc[e] = struct{}{}
	}
	e.slot.Touch(now)
	return e.slot
}

// sweepAdHoc drops a one-off query when its refresh would be due, so that a
// flood of names neither costs refreshes nor slows those that are read regularly.
func (s *Scheduler) sweepAdHoc(now time.Time) {
	maps.DeleteFunc(s.askedOnce, func(_ store.Key, at time.Time) bool { return now.Sub(at) > AdHocIdle })
	for e := range s.adHoc {
		resting := e.lane == nil && e.job == nil
		switch {
		case now.Sub(e.slot.LastRead()) > AdHocIdle:
			s.remove(e)
		case e.oneOff && e.slot.LastRead().After(e.added):
			e.oneOff, s.demand = false, nil
			if resting {
				s.enqueue(e, e.due)
			}
		case resting && !now.Before(e.due):
			if s.remove(e); len(s.askedOnce) < s.config.MaxAdHoc {
				s.askedOnce[e.key] = e.added
			}
		}
	}
}

// leastWanted prefers a query without a value, so that a flood of made-up names
// does not push out those that work.
func (s *Scheduler) leastWanted() *entry {
	var least *entry
	for e := range s.adHoc {
		switch {
		case least == nil:
			least = e
		case e.hasValue() != least.hasValue():
			if least.hasValue() {
				least = e
			}
		case e.slot.LastRead().Before(least.slot.LastRead()):
			least = e
		}
	}
	return least
}
