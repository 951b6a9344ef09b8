package refresh

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// AdHocIdle is how long an ad-hoc query is refreshed after its latest read.
const AdHocIdle = 5 * time.Minute

// Request returns a key's slot, with the namespace among its readers. A key that
// nothing retains is added as ad hoc. Once it has been asked for twice, it is
// kept fresh while its slot is touched.
func (s *Scheduler) Request(now time.Time, key store.Key, namespace string) *store.Slot {
	e, known := s.entries[key]
	switch {
	case known && slices.Contains(e.users(nil), namespace):
	case known && (e.isRetained() || e.tried || e.slot.Result() == nil):
		s.stale = true // this namespace may be the one to pay
	default:
		if known {
			s.remove(e) // another namespace's wait for quota is no answer for this one
		} else if len(s.adHoc) >= s.config.MaxAdHoc {
			s.makeRoom()
		}
		e = s.add(now, key, namespace)
		_, askedBefore := s.askedOnce[key]
		e.oneOff, s.stale = !askedBefore, s.stale || askedBefore
		s.adHoc[e] = struct{}{}
		s.enqueue(e, s.gathered(now))
	}
	e.slot.AddReader(now, namespace)
	return e.slot
}

// sweepReaders ends what nobody reads any more. It drops a one-off query when
// its refresh would be due, so that a flood of names costs no refreshes.
func (s *Scheduler) sweepReaders(now time.Time) {
	maps.DeleteFunc(s.askedOnce, func(_ store.Key, at time.Time) bool { return now.Sub(at) > AdHocIdle })
	for _, e := range s.entries {
		s.stale = e.slot.DropReaders(now.Add(-AdHocIdle)) || s.stale
		if !e.isAdHoc() {
			continue
		}
		idle, resting := now.Sub(e.slot.LastRead()) > AdHocIdle, e.lane == nil && e.job == nil
		switch {
		case idle && e.covered:
			s.disown(e)
			s.dequeue(e)
		case idle:
			s.remove(e)
		case !e.oneOff:
		case e.slot.LastRead().After(e.added):
			e.oneOff, s.stale = false, true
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

// makeRoom drops queries of the namespace that has most, several at once as the
// search is slow. Those without a value go first, so that a flood of made-up
// names does not push out those that work.
func (s *Scheduler) makeRoom() {
	held, largest := map[string][]*entry{}, ""
	for e := range s.adHoc {
		if held[e.payer] = append(held[e.payer], e); len(held[e.payer]) > len(held[largest]) {
			largest = e.payer
		}
	}
	entries := held[largest]
	slices.SortFunc(entries, func(a, b *entry) int {
		switch {
		case a.hasValue() == b.hasValue():
			return a.slot.LastRead().Compare(b.slot.LastRead())
		case a.hasValue():
			return 1
		}
		return -1
	})
	for _, e := range entries[:1+len(entries)/50] {
		s.remove(e)
	}
}
