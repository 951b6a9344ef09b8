package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// step gathers the outcome of one Step.
type step struct {
	now  time.Time
	jobs []*Job
	wake time.Time
}

func (st *step) wakeBy(deadline time.Time) { st.wake = earliest(st.wake, deadline) }

// turn is a lane or a half that is due.
type turn struct {
	due   time.Time
	adHoc bool
	// query breaks ties, so that the same replies give the same requests.
	query string
	lane  *lane
	half  *Job
}

// Step returns the requests to make now. Call it again by wake, and after any
// other method but Changes and Stats.
func (s *Scheduler) Step(now time.Time) (jobs []*Job, wake time.Time) {
	if s.pollingSince.IsZero() {
		s.pollingSince = now
	}
	s.sweep(now)
	st := &step{now: now, wake: s.nextSweep}
	s.sendCanary(st, false)
	s.sendCanary(st, true)
	for _, next := range s.turns(st) {
		if next.lane != nil {
			s.serveLane(st, next.lane)
		} else {
			s.tryStart(st, next.half)
		}
	}
	s.halves = slices.DeleteFunc(s.halves, func(half *Job) bool { return half.started || len(half.entries) == 0 })
	s.settleNewcomers(st)
	return st.jobs, st.wake
}

// turns puts autoscalers first, and then whatever has waited longest. That is
// what makes a shortage slow every query alike.
func (s *Scheduler) turns(st *step) []turn {
	var turns []turn
	for _, half := range s.halves {
		if s.dropUnwanted(half); len(half.entries) > 0 {
			turns = append(turns, turn{due: half.due, adHoc: half.isAdHoc(), half: half})
		}
	}
	for _, l := range s.lanes {
		if l.due().After(st.now) {
			st.wakeBy(l.due())
			continue
		}
		turns = append(turns, turn{due: l.due(), adHoc: l.key.adHoc, query: l.entries[0].key.Query, lane: l})
	}
	slices.SortStableFunc(turns, func(a, b turn) int {
		switch {
		case a.adHoc == b.adHoc:
			return cmp.Or(a.due.Compare(b.due), cmp.Compare(a.query, b.query))
		case a.adHoc:
			return 1
		}
		return -1
	})
	return turns
}

// serveLane looks past a batch that only its own namespace's limits hold back.
func (s *Scheduler) serveLane(st *step, l *lane) {
	var held []*Job
	for l.Len() > 0 {
		if l.due().After(st.now) {
			st.wakeBy(l.due())
			break
		}
		job := l.take(s.config.BatchSize, st.now.Add(s.config.RefreshPeriod/2))
		started := s.tryStart(st, job)
		if len(held) == 0 {
			l.obstacle = job.obstacle
		}
		if started {
			continue
		}
		held = append(held, job)
		if !job.heldByNamespace || l.key.namespace != "" {
			s.reportLongWait(st.now, job, l.entries)
			break
		}
	}
	for _, job := range held {
		l.putBack(job)
	}
	s.dropIfEmpty(l)
}

// tryStart starts a job if it may go now, and otherwise records why not.
func (s *Scheduler) tryStart(st *step, job *Job) bool {
	if hasSlot := s.hasSlot(job); !hasSlot || !s.namespaceHasSlot(job) {
		job.obstacle = store.Fault{Kind: store.Outage, Detail: "earlier requests are still waiting for their answers"}
		job.heldByNamespace = hasSlot
		return false
	}
	if job.wait, job.obstacle = s.admit(st.now, job); job.wait == 0 {
		job.start(st.now)
		s.inFlight = append(s.inFlight, job)
		st.jobs = append(st.jobs, job)
		return true
	}
	job.heldByNamespace = job.obstacle.Kind == store.NoAllowance && !job.isAdHoc()
	st.wakeBy(st.now.Add(job.wait))
	s.reportLongWait(st.now, job, job.entries)
	return false
}

// reportLongWait tells new queries at once, and not at their deadline.
func (s *Scheduler) reportLongWait(now time.Time, job *Job, heldUp []*entry) {
	if job.wait <= s.config.Patience {
		return
	}
	for _, e := range heldUp {
		if e.slot.Result() == nil {
			s.publishDelay(now, e, job.obstacle)
		}
	}
}

// dropUnwanted takes out of a job what has been released, or is now the leader's to fetch.
func (s *Scheduler) dropUnwanted(job *Job) {
	job.entries = slices.DeleteFunc(job.entries, func(e *entry) bool { return !s.stillWants(e) })
}

// stillWants frees an entry from its job if it does not.
func (s *Scheduler) stillWants(e *entry) bool {
	if e.removed || s.standsBy(e) {
		e.job = nil
		return false
	}
	return true
}
