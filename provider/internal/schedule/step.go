package schedule

import (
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
	lane  *lane
	half  *Job
}

// Step returns the requests to make now. Call it again by wake, and after any
// other method but Changes and Stats.
func (s *Scheduler) Step(now time.Time) (jobs []*Job, wake time.Time) {
	s.sweep(now)
	st := &step{now: now, wake: s.nextSweep}
	for _, next := range s.turns(st) {
		if next.lane != nil {
			s.serveLane(st, next.lane)
		} else {
			s.tryStart(st, next.half, next.half.entries)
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
		if half.dropRemoved(); len(half.entries) > 0 {
			turns = append(turns, turn{due: half.due, adHoc: half.isAdHoc(), half: half})
		}
	}
	for _, l := range s.lanes {
		if l.due().After(st.now) {
			st.wakeBy(l.due())
			continue
		}
		turns = append(turns, turn{due: l.due(), adHoc: l.key.adHoc, lane: l})
	}
	slices.SortStableFunc(turns, func(a, b turn) int {
		switch {
		case a.adHoc == b.adHoc:
			return a.due.Compare(b.due)
		case a.adHoc:
			return 1
		}
		return -1
	})
	return turns
}

func (s *Scheduler) serveLane(st *step, l *lane) {
	defer s.dropIfEmpty(l)
	for l.Len() > 0 {
		if l.due().After(st.now) {
			st.wakeBy(l.due())
			return
		}
		job := l.take(s.config.BatchSize, st.now.Add(s.config.RefreshPeriod/2))
		started := s.tryStart(st, job, job.entries, l.entries)
		l.obstacle = job.obstacle
		if !started {
			l.putBack(job)
			return
		}
	}
}

// tryStart starts a job if it may go now. If it is in for a long wait, the new
// queries among those held up learn that at once, and not at their deadline.
func (s *Scheduler) tryStart(st *step, job *Job, heldUp ...[]*entry) bool {
	if s.inFlight[job.isAdHoc()] >= s.config.Parallel {
		job.obstacle = store.Fault{Kind: store.Outage, Detail: "earlier requests are still waiting for their answers"}
		return false
	}
	var wait time.Duration
	if wait, job.obstacle = s.admit(st.now, job); wait == 0 {
		job.start(st.now)
		s.inFlight[job.startedAdHoc]++
		st.jobs = append(st.jobs, job)
		return true
	}
	st.wakeBy(st.now.Add(wait))
	if wait > s.config.Patience {
		for _, entries := range heldUp {
			for _, e := range entries {
				if e.slot.Result() == nil {
					s.publishDelay(e, job.obstacle)
				}
			}
		}
	}
	return false
}
