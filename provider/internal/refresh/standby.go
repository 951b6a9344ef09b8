package refresh

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// LeaderDelay is how long a leader's result may take to reach a follower.
const LeaderDelay = 5 * time.Second

// SetStandby stops or resumes the refreshes for autoscalers, which only the
// leader makes. Ad-hoc queries go on either way.
func (s *Scheduler) SetStandby(now time.Time, standby bool) {
	if s.standby == standby {
		return
	}
	s.standby = standby
	for _, e := range s.entries {
		if e.isRetained() {
			s.disown(e)
			s.reschedule(now, e)
		}
	}
}

// disown turns a result of this process into an inherited one. That it then
// expires says only that nobody refreshed it, and nothing about the metric.
func (s *Scheduler) disown(e *entry) {
	e.covered, s.stale = false, true
	if result := e.slot.Result(); result.IsOwn() {
		disowned := *result
		disowned.Inherited = true
		s.publish(e, disowned)
	}
}

// Inherit takes a retained key's result from another process, unless this one
// leads and has its own.
func (s *Scheduler) Inherit(now time.Time, key store.Key, result store.Result) {
	e := s.entries[key]
	if e == nil || !e.isRetained() || (result.Point == nil && len(result.Groups) == 0 && !result.Fault.Failed()) {
		return
	}
	if !s.standby && e.slot.Result().IsOwn() {
		return
	}
	result.Inherited = true
	s.publish(e, result)

	// What the other process learnt of the query replaces what this one had.
	e.replyFacts = replyFacts{proven: result.Point != nil || len(result.Groups) > 0, series: max(len(result.Groups), result.Fault.Series)}
	if result.Fault.IsNoData() {
		e.proven, e.empty = true, !key.Grouped
	}
	if result.Apart || result.Fault.MayBeOneQuery() {
		e.refusals = 1
	}
	e.covered, s.stale = false, true
	s.reschedule(now, e)
}

// Cover has a follower refresh a retained key as an ad-hoc one, until the leader
// supplies it again or nobody reads it. The leader may have other settings, and
// so other keys, or be unable to publish.
func (s *Scheduler) Cover(now time.Time, key store.Key) {
	e := s.entries[key]
	if e == nil || !s.standsBy(e) {
		return
	}
	e.covered, s.stale = true, true
	due := s.gathered(now)
	if leadersTurn := e.added.Add(LeaderDelay); leadersTurn.After(due) {
		due = leadersTurn
	}
	if e.job == nil {
		e.added = due
		s.newQueries = append(s.newQueries, e)
		s.enqueue(e, due)
	}
}

// reschedule keeps to the rhythm of the latest refresh, whoever made it, so that
// a change of leader costs Datadog no extra round.
func (s *Scheduler) reschedule(now time.Time, e *entry) {
	if e.job != nil {
		return // its completion puts it back
	}
	due := s.gathered(now)
	if result := e.slot.Result(); result != nil && (!result.Fault.Failed() || result.Fault.IsNoData()) && result.Due.After(due) {
		due, e.asked = result.Due, earliest(now, result.Due.Add(-s.config.RefreshPeriod))
		if !result.Fault.Failed() && result.Point != nil {
			e.asked = earliest(now, result.Point.LastSeen)
		}
	}
	if !s.standby {
		e.added = now
		s.newQueries = append(s.newQueries, e)
	}
	s.requeue(e, due)
}

func (s *Scheduler) standsBy(e *entry) bool { return s.standby && !e.isAdHoc() }
