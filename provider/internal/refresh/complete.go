package refresh

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// longestBackoff is in refresh periods: 10 minutes by default. A query that
	// times out has often worked before, and will again without an edit.
	longestBackoff       = 20
	longestOutageBackoff = 4
	// quickRetries in a period would fit. One is made, as most failures are blips.
	quickRetries = 6
)

// Complete takes the reply to a job.
func (s *Scheduler) Complete(now time.Time, job *Job, reply datadog.Reply) {
	s.inFlight = slices.DeleteFunc(s.inFlight, func(other *Job) bool { return other == job })
	r := &s.routes[job.Request.API]
	r.budget.Observe(now, reply)
	if s.config.FallBack && job.Request.API == datadog.V2 && s.completeV2(now, job, reply) {
		return
	}
	s.replan(now)
	s.trouble = store.Fault{}
	wasProven := job.isProven()
	if !reply.Fault.Failed() {
		s.lastSuccess, s.refusedInARow = job.Request.To, 0
	}
	switch {
	case job.purpose == canary:
		s.completeCanary(now, job, reply)
	case reply.Fault.Kind != store.Outage:
		s.conclude(now, job, reply, reply.Fault.MayBeOneQuery())
	case job.purpose == retryAlone:
		s.conclude(now, job, reply, true)
	default:
		for _, e := range job.entries {
			*e.outagesOf(job)++
		}
		if !s.startDiagnosis(now, job, reply) {
			s.conclude(now, job, reply, false)
		}
	}
	if (job.purpose == bisection || job.purpose == retryAlone) && !reply.Fault.Failed() && job.entries[0].refusals == 0 {
		s.charge(job, -1) // good queries do not pay for a bad neighbour, or for trouble at Datadog
		if wasProven {
			r.spare.Refund() // it stood in for a planned refresh
		}
	}
}

// conclude acts on a reply. blamed is set if one of the job's queries made it fail.
func (s *Scheduler) conclude(now time.Time, job *Job, reply datadog.Reply, blamed bool) {
	switch kind := reply.Fault.Kind; {
	case reply.Fault.MayBeOneQuery() && job.isProven() && job.purpose != retryAlone && !s.mayBeV1Only(now, job):
		s.refusedInARow++
	case !blamed && (kind == store.Outage || kind == store.BadKeys):
		s.trouble = reply.Fault
	}
	if blamed && len(job.entries) > 1 {
		s.bisect(job)
		return
	}

	for i, e := range job.entries {
		if !s.stillWants(e) {
			continue
		}
		e.asked, s.stale = job.Request.To, s.stale || job.purpose != refresh && !e.oneOff
		r := round{asked: e.asked, answered: now, period: s.periodOf(e)}
		switch {
		case job.probes:
			s.finishProbe(e, r, reply, i, blamed)
		case !reply.Fault.Failed():
			s.accept(e, r, reply.Answers[i])
		case blamed && s.config.FallBack && job.Request.API == datadog.V2:
			s.askV1(now, e)
		case blamed:
			s.keepApart(e, r, reply.Fault)
		default:
			s.retry(e, r, reply.Fault)
		}
	}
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
	s.dropUnwanted(job)
	s.stale = true
	slices.SortStableFunc(job.entries, func(a, b *entry) int { return cmp.Compare(a.payer, b.payer) })
	cut := cutPoint(job.entries)
	for _, entries := range [][]*entry{job.entries[:cut:cut], job.entries[cut:]} {
		half := &Job{entries: entries, purpose: bisection, probes: job.probes}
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
			if 0 < cut && cut < len(entries) && entries[cut-1].payer != entries[cut].payer {
				return cut
			}
		}
	}
	return middle
}

// keepApart backs off only while other requests succeed. Until then the trouble
// may be Datadog's, and every query should be back as soon as that ends.
func (s *Scheduler) keepApart(e *entry, r round, fault store.Fault) {
	if e.refusals == 0 {
		e.refusals, s.stale = 1, true
	} else if !s.lastSuccess.Before(e.lastRefusal) {
		e.refusals++
	}
	e.lastRefusal, e.refusedByV2 = r.asked, false
	periods := min(1<<min(e.refusals-1, 16), longestBackoff)
	if fault.Kind == store.Outage {
		periods = min(periods, longestOutageBackoff)
	}
	if fault.Kind == store.Unusable {
		periods = 1 // more often Datadog's passing trouble than the query's fault
	}
	s.fail(e, fault, r.asked.Add(max(time.Duration(periods)*s.config.RefreshPeriod, r.period)))
}

func (s *Scheduler) retry(e *entry, r round, fault store.Fault) {
	switch {
	case fault.Kind == store.NoQuota:
		s.publishFault(e, s.withShortage(r.answered, e, fault), s.nextReport(r.answered))
		s.enqueue(e, r.answered) // the budget holds it back for as long as Datadog asked
	case fault.Kind == store.Outage && e.outages == 1:
		s.fail(e, fault, r.answered.Add(s.config.RefreshPeriod/quickRetries))
	default:
		s.fail(e, fault, r.next())
	}
}

func (s *Scheduler) accept(e *entry, r round, answer datadog.Answer) {
	wasEmpty, roomBefore := e.empty, s.roomOf(e)
	e.proven, e.empty, e.outages, e.failedCanaries, e.series = true, false, 0, 0, len(answer.Series)
	r.period = s.periodOf(e)
	result := interpret(e, answer, r, min(r.period-s.config.RefreshPeriod, s.config.MaxSlowdown))
	if result.Fault.Kind == store.SeveralSeries && e.series > maxSeries/2 {
		s.keepApart(e, r, result.Fault) // it fills a request in each round, for no value
		return
	}
	// An empty grouped query is not slowed: it says that no pod is busy, which must stay true.
	e.refusals, e.empty = 0, result.Fault.Kind == store.Empty && !e.key.Grouped
	s.stale = s.stale || !e.oneOff && (e.empty != wasEmpty || s.roomOf(e) != roomBefore)
	if e.empty {
		r.period = s.periodOf(e)
		s.explainEmpty(e, r, result.Fault)
		return
	}
	e.probeResult, e.nextProbe = store.Fault{}, time.Time{}
	if result.Fault.Failed() {
		s.fail(e, result.Fault, r.next())
		return
	}
	if result.Due = r.next(); r.period > s.config.RefreshPeriod {
		result.Slowed = s.withShortage(r.answered, e, e.overShare())
	}
	s.publish(e, result)
	s.enqueue(e, r.asked.Add(s.hurried(e, r.period)))
}
