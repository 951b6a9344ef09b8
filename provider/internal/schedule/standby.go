package schedule

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// SetStandby stops or resumes the refreshes for autoscalers, which only the
// leader makes. Ad-hoc queries go on either way.
func (s *Scheduler) SetStandby(now time.Time, standby bool) {
	if s.standby == standby {
		return
	}
	s.standby = standby
	for _, e := range s.entries {
		if !e.isAdHoc() {
			s.reschedule(now, e)
		}
	}
}

// Inherit takes a retained key's result from another process, unless this one
// is refreshing the key and has its own.
func (s *Scheduler) Inherit(now time.Time, key store.Key, result store.Result) {
	e := s.entries[key]
	if e == nil || e.isAdHoc() || (result.Point == nil && len(result.Groups) == 0 && !result.Fault.Failed()) {
		return
	}
	if !s.standby && e.slot.Result().IsOwn() {
		return
	}
	result.Inherited = true
	s.publish(e, result)

	// What the other process learnt of the query keeps it in or out of batches here too.
	e.proven, e.series, e.refusals = result.Point != nil || len(result.Groups) > 0, len(result.Groups), 0
	if result.Fault.MayBeOneQuery() {
		e.refusals = 1
	}
	s.demand = nil
	s.reschedule(now, e)
}

// reschedule keeps to the rhythm of the latest refresh, whoever made it, so that
// a change of leader costs Datadog no extra round.
func (s *Scheduler) reschedule(now time.Time, e *entry) {
	if e.job != nil {
		return // its completion puts it back
	}
	if e.lane != nil {
		s.dequeue(e)
	}
	due, result := s.gathered(now), e.slot.Result()
	if result != nil && result.Point != nil && !result.Fault.Failed() {
		if next := earliest(result.Point.LastSeen, now).Add(s.config.RefreshPeriod + result.Point.Slowdown); next.After(due) {
			due = next
		}
	}
	if !s.standby {
		e.added = now
		s.newcomers = append(s.newcomers, e)
	}
	s.enqueue(e, due)
}

func (s *Scheduler) standsBy(e *entry) bool { return s.standby && !e.isAdHoc() }
