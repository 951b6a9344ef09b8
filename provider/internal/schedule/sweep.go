package schedule

import (
	"maps"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// sweep forgets what is no longer used, and reports a refresh that is a whole
// period overdue as failed.
func (s *Scheduler) sweep(now time.Time) {
	if now.Before(s.nextSweep) {
		return
	}
	s.nextSweep = now.Add(s.config.RefreshPeriod / 2)
	maps.DeleteFunc(s.namespaceAllowances, func(_ string, allowance quota.Allowance) bool { return allowance.Full(now) })
	s.sweepAdHoc(now)
	s.sweepCovered(now)

	overdue := now.Add(-s.config.RefreshPeriod)
	report := func(entries []*entry, obstacle store.Fault) {
		for _, e := range entries {
			// Datadog's refusal says more than the wait to try again would.
			if e.due.Before(overdue) && e.refusals == 0 && !e.removed && e.slot.Result() != nil {
				s.publishDelay(now, e, obstacle)
			}
		}
	}
	for _, l := range s.lanes {
		if l.obstacle.Failed() && l.due().Before(overdue) {
			report(l.entries, l.obstacle)
		}
	}
	for _, half := range s.halves {
		if half.obstacle.Failed() {
			report(half.entries, half.obstacle)
		}
	}
}

// settleNewcomers gives a result to each new query whose patience has run out.
func (s *Scheduler) settleNewcomers(st *step) {
	for ; len(s.newcomers) > 0; s.newcomers[0], s.newcomers = nil, s.newcomers[1:] {
		e := s.newcomers[0]
		result := e.slot.Result()
		notYetDue := result != nil && e.due.Sub(e.added) > gathering // it has an inherited one
		if e.removed || s.standsBy(e) || result.IsOwn() || notYetDue {
			continue
		}
		if deadline := e.added.Add(s.config.Patience); deadline.After(st.now) {
			st.wakeBy(deadline)
			return
		}
		switch {
		case e.lane != nil && e.lane.obstacle.Failed():
			s.publishDelay(st.now, e, e.lane.obstacle)
		case e.job != nil && !e.job.started && e.job.obstacle.Failed():
			s.publishDelay(st.now, e, e.job.obstacle)
		default:
			s.publishDelay(st.now, e, datadog.NoAnswer(s.config.Patience))
		}
	}
}

// publishDelay reports a wait by its most telling cause.
func (s *Scheduler) publishDelay(now time.Time, e *entry, obstacle store.Fault) {
	switch {
	case s.trouble.Failed():
		obstacle = s.trouble
	case e.probing:
		obstacle = store.Fault{Kind: store.Empty, OnlyNulls: e.verdict.OnlyNulls}
	}
	s.publishFault(e, obstacle, s.nextReport(now))
}

// nextReport is when a sweep will have reported a query that goes on waiting.
func (s *Scheduler) nextReport(now time.Time) time.Time {
	return now.Add(3 * s.config.RefreshPeriod / 2)
}
