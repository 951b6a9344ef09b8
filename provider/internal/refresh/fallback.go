package refresh

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// v2Linger is how long v2 stays in use after v1 was last short, so that a load near v1's limit does not flap.
	v2Linger = 10 * time.Minute
	// shortWait for v1's quota is no reason to leave it.
	shortWait = 2 * time.Second
	// After v2 has failed, the pause before it is checked again doubles from the one to the other.
	firstV2Pause, longestV2Pause = time.Minute, 30 * time.Minute
	// checkQuery asks for nothing in particular: any reply to it shows that v2 works.
	checkQuery = "avg:datadog.agent.running{*}"
)

// fallback chooses between Datadog's APIs, where no flag does. v1 is the one that
// Datadog's own agent proves, so v2 is used only while v1's limit would slow
// refreshes, and only once a check has shown that it works. v1 has the last word
// on any query that v2 refuses.
type fallback struct {
	onV2 bool
	// neededUntil is v2Linger after v1 was last short.
	neededUntil time.Time
	// works is set by a check that succeeds. doubted asks for another, after a request has failed.
	works, doubted bool
	checking       bool
	nextCheck      time.Time
	pause          time.Duration
	// lastAccepted is when v2 last answered a request for real queries.
	lastAccepted time.Time
}

// mainAPI takes every query that it can.
func (s *Scheduler) mainAPI() datadog.API {
	if s.fallback.onV2 {
		return datadog.V2
	}
	return s.config.API
}

// apiOf says where a query is sent now.
func (s *Scheduler) apiOf(e *entry) datadog.API {
	if s.config.FallBack && !e.mayUseV2() {
		return datadog.V1
	}
	return s.mainAPI()
}

// mayUseV2 is false too where the value depends on the width of buckets, which only v1 would choose as v1 does.
func (e *entry) mayUseV2() bool { return e.refusals == 0 && !e.refusedByV2 && !e.buckets.WindowBound }

// noteShortage records that v1's limit holds back a query that v2 could take.
func (s *Scheduler) noteShortage(now time.Time) {
	if cause := s.routes[datadog.V1].budget.Shortage(now).Cause; s.config.FallBack && cause != "" && cause != store.HourlyCap {
		s.fallback.neededUntil = now.Add(v2Linger)
	}
}

// chooseAPI reports whether the choice has changed.
func (s *Scheduler) chooseAPI(now time.Time) bool {
	v1, v2, f := &s.routes[datadog.V1], &s.routes[datadog.V2], &s.fallback
	tracked, adHoc := v1.shares.Wanted+v2.shares.Wanted, v1.adHocShares.Wanted+v2.adHocShares.Wanted
	if tracked > s.supply(now, v1, tracked, refreshPart) || adHoc > s.supply(now, v1, adHoc, adHocRefreshPart) {
		s.noteShortage(now)
	}
	was := f.onV2
	f.onV2 = s.prefersV2(now)
	return f.onV2 != was
}

func (s *Scheduler) prefersV2(now time.Time) bool {
	return s.fallback.works && now.Before(s.fallback.neededUntil) && s.routes[datadog.V2].budget.Rate() > s.routes[datadog.V1].budget.Rate()
}

// checkV2 takes no slot, as requests that hang may hold them all.
func (s *Scheduler) checkV2(st *step) {
	f, budget := &s.fallback, s.routes[datadog.V2].budget
	if f.checking || f.works && !f.doubted || !st.now.Before(f.neededUntil) {
		return
	}
	if wait := max(f.nextCheck.Sub(st.now), budget.Wait(st.now, 0)); wait > 0 {
		st.wakeBy(st.now.Add(wait))
		return
	}
	budget.Spend(st.now)
	f.checking, f.doubted = true, false
	st.jobs = append(st.jobs, &Job{
		purpose: v2Check, Request: datadog.Request{API: datadog.V2, From: st.now.Add(-time.Minute), To: st.now, Queries: []string{checkQuery}},
	})
}

// completeV2 judges v2 by a reply. It reports whether that is all there is to do with the job.
func (s *Scheduler) completeV2(now time.Time, job *Job, reply datadog.Reply) (done bool) {
	f := &s.fallback
	switch isCheck := job.purpose == v2Check; {
	case isCheck && !reply.Fault.Failed():
		f.checking, f.works, f.nextCheck = false, true, now.Add(s.config.RefreshPeriod/quickRetries)
		return true
	case isCheck:
		f.checking = false
	case !reply.Fault.Failed():
		f.lastAccepted = now
		for _, e := range job.entries {
			e.acceptedByV2 = true
		}
		return false
	case job.purpose == canary:
		return false
	case f.works && reply.Fault.Kind != store.BadKeys && s.refusedInARow < blanketRefusal-1:
		// One heavy query fails a request as an outage does, so only a check can tell.
		f.doubted = f.doubted || !reply.Fault.MayBeOneQuery()
		return false
	}

	if f.works || job.purpose == v2Check {
		if now.Sub(f.nextCheck) > longestV2Pause {
			f.pause = 0
		}
		f.pause = min(max(2*f.pause, firstV2Pause), longestV2Pause)
		f.works, f.nextCheck, s.refusedInARow = false, now.Add(f.pause), 0
	}
	s.replan(now)
	for _, e := range job.entries {
		if s.stillWants(e) {
			s.sendAgain(now, e)
		}
	}
	return true
}

// mayBeV1Only reports whether a job's refusal is no sign of trouble at Datadog:
// v2 accepts other queries, and has never accepted one of these.
func (s *Scheduler) mayBeV1Only(now time.Time, job *Job) bool {
	return s.config.FallBack && job.Request.API == datadog.V2 && now.Sub(s.fallback.lastAccepted) <= s.config.RefreshPeriod &&
		slices.ContainsFunc(job.entries, func(e *entry) bool { return !e.acceptedByV2 })
}

// askV1 has v1 try a query that has failed alone on v2. Nothing is published until then.
func (s *Scheduler) askV1(now time.Time, e *entry) {
	if e.refusedByV2, s.stale = true, true; e.proven && !e.acceptedByV2 {
		s.sendAgain(now.Add(s.config.RefreshPeriod/quickRetries), e) // it works on v1, so it waits to share a request
		return
	}
	e.refusals = 1
	s.sendAgain(now, e)
}

// sendAgain does not count v2's failure as the one try that a one-off query gets.
func (s *Scheduler) sendAgain(due time.Time, e *entry) {
	e.tried = e.tried && !e.oneOff
	s.enqueue(e, due)
}
