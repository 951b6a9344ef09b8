package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// longestBackoff is in refresh periods: 10 minutes by default.
	longestBackoff = 20
	// quickRetries in a period would fit. One is made, as most failures are blips.
	quickRetries = 6
	// suspiciousOutages in a row, while other requests succeed, are no outage.
	suspiciousOutages = 3
)

// Complete takes the reply to a job.
func (s *Scheduler) Complete(now time.Time, job *Job, reply datadog.Reply) {
	s.inFlight[job.startedAdHoc]--
	s.budget.Observe(now, reply)
	if job.refundTo != nil && !reply.Fault.Failed() {
		job.refundTo.Refund(now)
	}
	s.trouble = store.Fault{}
	blamed := reply.Fault.MayBeOneQuery() || reply.Fault.Kind == store.Outage && s.failsAlone(job)
	switch kind := reply.Fault.Kind; {
	case !reply.Fault.Failed():
		s.lastSuccess, s.refusedInARow = job.Request.To, 0
	case blamed && job.isProven() && job.purpose != retryAlone:
		s.refusedInARow++
	case !blamed && (kind == store.Outage || kind == store.BadKeys):
		s.trouble = reply.Fault
	}
	if blamed && len(job.entries) > 1 {
		s.bisect(job)
		return
	}

	periods := map[bool]time.Duration{false: s.period(now, false), true: s.period(now, true)}
	for i, e := range job.entries {
		if e.removed {
			continue
		}
		r := round{asked: job.Request.To, answered: now, period: periods[e.isAdHoc()]}
		switch {
		case job.probes:
			s.finishProbe(e, r, reply, i)
		case !reply.Fault.Failed():
			s.accept(e, r, reply.Answers[i])
		case blamed:
			s.keepApart(e, r, reply.Fault)
		default:
			s.retry(e, r, reply.Fault)
		}
	}
}

// failsAlone reports whether a job keeps failing while Datadog answers others,
// as it does when one of its queries is too heavy to finish in time.
func (s *Scheduler) failsAlone(job *Job) bool {
	return !job.probes && slices.ContainsFunc(job.entries, func(e *entry) bool {
		return e.outages+1 >= suspiciousOutages && s.lastSuccess.After(e.lastOutage)
	})
}

// round is the timing of one refresh.
type round struct {
	asked, answered time.Time
	period          time.Duration
}

func (r round) next() time.Time { return r.asked.Add(r.period) }

// bisect publishes nothing: the words of a refusal may be about a neighbour's
// query, and the halves are due at once.
func (s *Scheduler) bisect(job *Job) {
	job.dropRemoved()
	s.demand = nil
	slices.SortStableFunc(job.entries, func(a, b *entry) int { return cmp.Compare(a.namespace(), b.namespace()) })
	cut := cutPoint(job.entries)
	for _, entries := range [][]*entry{job.entries[:cut:cut], job.entries[cut:]} {
		half := &Job{entries: entries, purpose: bisection, probes: job.probes, due: job.due}
		for _, e := range entries {
			e.job = half
		}
		s.halves = append(s.halves, half)
	}
}

// cutPoint is the border between namespaces that is nearest the middle, or else
// the middle. The sooner a namespace is alone, the sooner it pays for itself.
func cutPoint(entries []*entry) int {
	middle := len(entries) / 2
	for distance := range middle + 1 {
		for _, cut := range []int{middle - distance, middle + distance} {
			if 0 < cut && cut < len(entries) && entries[cut-1].namespace() != entries[cut].namespace() {
				return cut
			}
		}
	}
	return middle
}

func (s *Scheduler) keepApart(e *entry, r round, fault store.Fault) {
	if e.refusals++; e.refusals == 1 {
		s.demand = nil
	}
	periods := min(1<<min(e.refusals-1, 16), longestBackoff)
	if fault.Kind == store.Unusable || fault.Kind == store.Outage {
		periods = 1 // more often Datadog's passing trouble than the query's fault
	}
	s.publishFault(e, fault)
	s.enqueue(e, r.asked.Add(max(time.Duration(periods)*s.config.RefreshPeriod, r.period)))
}

func (s *Scheduler) retry(e *entry, r round, fault store.Fault) {
	if fault.Kind == store.Outage {
		e.outages, e.lastOutage = e.outages+1, r.asked
	}
	due := r.next()
	switch {
	case fault.Kind == store.NoQuota:
		due = r.answered // the budget holds it back for as long as Datadog asked
	case fault.Kind == store.Outage && e.outages == 1:
		due = r.answered.Add(s.config.RefreshPeriod / quickRetries)
	}
	s.publishFault(e, fault)
	s.enqueue(e, due)
}

func (s *Scheduler) accept(e *entry, r round, answer datadog.Answer) {
	if e.isSuspect() || max(e.series, 1) != max(len(answer.Series), 1) {
		s.demand = nil
	}
	e.proven, e.outages, e.refusals, e.series = true, 0, 0, len(answer.Series)

	result := interpret(e, answer, r, r.period-s.config.RefreshPeriod)
	if result.Fault.Kind == store.Empty && !e.key.Grouped {
		s.explainEmpty(e, r, result.Fault)
		return
	}
	e.verdict, e.nextProbe = store.Fault{}, time.Time{}
	if result.Fault.Failed() {
		s.publishFault(e, result.Fault)
	} else {
		s.publish(e, result)
	}
	s.enqueue(e, r.next())
}
