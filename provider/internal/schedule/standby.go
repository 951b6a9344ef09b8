package schedule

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
	s.standby, s.pollingSince = standby, now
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
	e.covered, s.demand = false, nil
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
	e.findings = findings{proven: result.Point != nil || len(result.Groups) > 0, series: max(len(result.Groups), result.Fault.Series)}
	if result.Apart || result.Fault.MayBeOneQuery() {
		e.refusals = 1
	}
	e.covered, s.demand = false, nil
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
	e.covered, s.demand = true, nil
	e.slot.Touch(now)
	due := s.gathered(now)
	if leadersTurn := e.added.Add(LeaderDelay); leadersTurn.After(due) {
		due = leadersTurn
	}
	if e.job == nil {
		e.added = due
		s.newcomers = append(s.newcomers, e)
		s.enqueue(e, due)
	}
}

func (s *Scheduler) sweepCovered(now time.Time) {
	if !s.standby {
		return
	}
	for _, e := range s.entries {
		if e.covered && now.Sub(e.slot.LastRead()) > AdHocIdle {
			s.disown(e)
			s.dequeue(e)
		}
	}
}

// reschedule keeps to the rhythm of the latest refresh, whoever made it, so that
// a change of leader costs Datadog no extra round.
func (s *Scheduler) reschedule(now time.Time, e *entry) {
	if e.job != nil {
		return // its completion puts it back
	}
	s.dequeue(e)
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
