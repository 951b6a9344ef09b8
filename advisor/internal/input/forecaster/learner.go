package forecaster

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

const (
	// backlogMinutes of live values are kept for a model that is being seeded.
	backlogMinutes = 60
	// clockSkew is how far ahead a sample may be dated. One from the far future
	// would make all that follow it look old.
	clockSkew = time.Minute
)

// learner is one autoscaler's model, and the way of live values into it.
type learner struct {
	// goal has the measured figures too. Nothing is learned while it lacks a capacity.
	goal  forecast.Goal
	audit forecast.Audit
	// model is nil while the backlog has every live minute, so that one which
	// is seeded by then never holds two.
	model   *forecast.Model
	minutes minutes
	lag     lag
	// through is the newest live minute.
	through time.Time
	// seeded is set once the model has no more use for history.
	seeded  bool
	backlog []minute
}

// observe returns the minutes that a sample completes.
func (l *learner) observe(sample Sample, now time.Time) []minute {
	if sample.Start.After(now.Add(clockSkew)) {
		return nil
	}
	if !l.hasBegun() {
		l.lag.set(now.Sub(sample.Start)) // until there are minutes to go by
	}
	complete := l.minutes.add(sample)
	if len(complete) == 0 {
		return nil
	}
	if !l.through.IsZero() {
		l.lag.observe(l.through, now)
	}
	l.through = complete[len(complete)-1].start
	for i, m := range complete {
		complete[i].verdict = l.audit.Judge(m.start, m.demand, l.goal, now)
	}
	l.learn(complete)
	return complete
}

func (l *learner) learn(complete []minute) {
	if l.model == nil {
		if l.backlog = append(l.backlog, complete...); !l.seeded && len(l.backlog) <= backlogMinutes {
			return
		}
		l.model, complete, l.backlog = forecast.New(l.goal, l.lag.value), l.backlog, nil
	}
	l.model.SetLag(l.lag.value)
	teach(l.model, complete)

	if l.seeded = l.seeded || l.model.Outlook().Learned >= forecast.Seed; l.seeded {
		l.backlog = nil
		return
	}
	l.backlog = append(l.backlog, complete[max(len(complete)-backlogMinutes, 0):]...)
	l.backlog = slices.Delete(l.backlog, 0, max(len(l.backlog)-backlogMinutes, 0))
}

// hasBegun reports whether there has been a sample.
func (l *learner) hasBegun() bool { return l.lag.value > 0 }

func (l *learner) outlook() forecast.Outlook {
	if l.model != nil {
		return l.model.Outlook()
	}
	return forecast.Outlook{
		State: forecast.Learning, Through: l.through, Lag: l.lag.value,
		Learned: time.Duration(len(l.backlog)) * time.Minute, Needed: forecast.Needed,
	}
}

// adopt carries on with a model that has been taught history, unless Datadog
// had less of that than has been seen live.
func (l *learner) adopt(seeded *forecast.Model, step time.Duration) {
	seeded.SetLag(l.lag.value)
	seeded.Resize(l.goal.Capacity, l.goal.Startup)
	if teach(seeded, l.backlog); l.model == nil || seeded.Outlook().Learned >= l.model.Outlook().Learned {
		l.model = seeded
	}
	l.seeded, l.backlog, l.minutes.step = true, nil, step
}

// teach skips what the model has had from history already.
func teach(model *forecast.Model, minutes []minute) {
	through := model.Outlook().Through
	for _, m := range minutes {
		if m.start.After(through) {
			model.ObserveAudited(m.start, m.demand, m.verdict)
			through = m.start
		}
	}
}
