package refresh

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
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
	weight int
	first  *entry
	lane   *lane
	half   *Job
}

// Step returns the requests to make now. Call it again by wake, and after any
// other method but Changes and Stats.
func (s *Scheduler) Step(now time.Time) (jobs []*Job, wake time.Time) {
	s.replan(now)
	s.sweep(now)
	st := &step{now: now, wake: s.nextSweep}
	s.checkV2(st) // first, or refreshes would take all of a short budget
	s.sendCanary(st, false)
	s.sendCanary(st, true)
	for _, next := range s.turns(st) {
		if next.lane != nil {
			s.serveLane(st, next.lane)
		} else {
			s.serveHalf(st, next.half)
		}
	}
	s.halves = slices.DeleteFunc(s.halves, func(half *Job) bool { return half.started || len(half.entries) == 0 })
	s.answerNewQueries(st)
	s.checkV2(st) // again, as a wait may just have shown that v2 is needed
	if s.prefersV2(now) != s.fallback.onV2 {
		st.wakeBy(now.Add(time.Millisecond))
	}
	if s.stale && s.nextCount.After(now) {
		st.wakeBy(s.nextCount)
	}
	return st.jobs, st.wake
}

// turns puts the lightest account first, and then whatever has waited longest.
func (s *Scheduler) turns(st *step) []turn {
	var turns []turn
	for _, half := range s.halves {
		if s.dropUnwanted(half); len(half.entries) > 0 {
			turns = append(turns, turn{weight: s.halfTicket(half).weight, first: half.entries[0], half: half})
		}
	}
	for _, l := range s.lanes {
		if l.due().After(st.now) {
			st.wakeBy(l.due())
		} else {
			turns = append(turns, turn{weight: s.laneTicket(l).weight, first: l.entries[0], lane: l})
		}
	}
	slices.SortFunc(turns, func(a, b turn) int {
		if a.weight != b.weight {
			return cmp.Compare(a.weight, b.weight)
		}
		return byDue(a.first, b.first)
	})
	return turns
}

func (s *Scheduler) serveLane(st *step, l *lane) {
	for l.Len() > 0 {
		if l.due().After(st.now) {
			st.wakeBy(l.due())
			return
		}
		t := s.laneTicket(l)
		if l.obstacle = s.try(st, t, l.entries[0]); l.obstacle.fault.Failed() {
			if l.hasNew && s.reportLongWait(st.now, l.obstacle, l.entries) {
				l.hasNew = false
			}
			return
		}
		s.start(st, s.batch(st.now, l), t)
	}
}

func (s *Scheduler) serveHalf(st *step, half *Job) {
	t := s.halfTicket(half)
	if half.obstacle = s.try(st, t, half.entries[0]); half.obstacle.fault.Failed() {
		s.reportLongWait(st.now, half.obstacle, half.entries)
	} else {
		s.start(st, half, t)
	}
}

// try is admit, with a wake-up for when the obstacle should have gone.
func (s *Scheduler) try(st *step, t ticket, first *entry) obstacle {
	held := s.admit(st.now, t)
	if held.wait > 0 {
		st.wakeBy(st.now.Add(held.wait))
	}
	if t.api == datadog.V1 && held.wait > shortWait && held.fault.IsShortage() && first.mayUseV2() {
		s.noteShortage(st.now)
	}
	return held
}

func (s *Scheduler) start(st *step, job *Job, t ticket) {
	job.start(st.now, t)
	if job.purpose != refresh {
		s.charge(job, 1)
	}
	s.inFlight, st.jobs = append(s.inFlight, job), append(st.jobs, job)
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
