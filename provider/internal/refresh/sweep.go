package refresh

import (
	"cmp"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// sweep forgets what is no longer used, and looks at each query that waits.
func (s *Scheduler) sweep(now time.Time) {
	if now.Before(s.nextSweep) {
		return
	}
	usual := s.config.RefreshPeriod
	s.nextSweep = now.Add(usual / 2)
	s.fadeSpending(usual / 2)
	s.sweepReaders(now)

	overdue, outlived := now.Add(-usual), now.Add(-usual-s.longestPeriod())
	for _, e := range s.entries {
		planned := e.lane != nil && e.lane.key.purpose == refresh
		if planned && e.period() > usual && e.period() > s.periodOf(e)+usual/2 {
			s.requeue(e, e.asked.Add(s.periodOf(e))) // the shortage has eased
			continue
		}
		switch {
		case e.refusals > 0 || e.slot.Result() == nil: // Datadog's refusal says more than the wait would
		case e.due.Before(overdue) && e.obstacle().Failed():
			s.publishDelay(now, e, e.obstacle())
		case planned && e.period() > s.longestPeriod() && e.asked.Before(outlived):
			s.publishDelay(now, e, e.overShare())
		}
	}
}

// answerNewQueries gives a result to each new query whose patience has run out.
func (s *Scheduler) answerNewQueries(st *step) {
	for ; len(s.newQueries) > 0; s.newQueries[0], s.newQueries = nil, s.newQueries[1:] {
		e := s.newQueries[0]
		result := e.slot.Result()
		notYetDue := result != nil && e.due.Sub(e.added) > gathering // it has an inherited one
		if e.removed || s.standsBy(e) || result.IsOwn() || notYetDue {
			continue
		}
		if deadline := e.added.Add(s.config.Patience); deadline.After(st.now) {
			st.wakeBy(deadline)
			return
		}
		s.publishDelay(st.now, e, cmp.Or(e.obstacle(), datadog.NoAnswer(s.config.Patience)))
	}
}

// reportLongWait tells new queries at once, and not at their deadline.
func (s *Scheduler) reportLongWait(now time.Time, held obstacle, entries []*entry) (reported bool) {
	if held.wait <= s.config.Patience {
		return false
	}
	for _, e := range entries {
		if e.slot.Result() == nil {
			s.publishDelay(now, e, held.fault)
		}
	}
	return true
}

// publishDelay reports a wait by its most telling cause.
func (s *Scheduler) publishDelay(now time.Time, e *entry, fault store.Fault) {
	switch fault = s.withShortage(now, e, fault); {
	case fault.Shortage.StopsAll():
	case s.trouble.Failed():
		fault = s.trouble
	case e.probing:
		fault = store.Fault{Kind: store.Empty, OnlyNulls: e.probeResult.OnlyNulls}
	}
	due := s.nextReport(now)
	if e.due.After(due) {
		due = e.due
	}
	if last := e.slot.Result(); !last.IsOwn() || last.Fault != fault || last.Due.Before(due) {
		s.publishFault(e, fault, due)
	}
}

// withShortage adds what bounds the budget to a wait for quota. While the rate
// limit is spent, that is the cause of every wait.
func (s *Scheduler) withShortage(now time.Time, e *entry, fault store.Fault) store.Fault {
	switch shortage := s.routeOf(e).budget.Shortage(now); {
	case shortage.StopsAll():
		return store.Fault{Kind: store.NoQuota, Shortage: shortage}
	case fault.IsShortage():
		fault.Shortage = shortage
	}
	return fault
}

// nextReport is when a sweep will have reported a query that goes on waiting.
func (s *Scheduler) nextReport(now time.Time) time.Time {
	return now.Add(3 * s.config.RefreshPeriod / 2)
}
