package schedule

import (
	"maps"
	"slices"
	"time"
)

const (
	// refreshPart of the budget's rate is planned for autoscalers' refreshes. The
	// rest is for first fetches, probes, bisection and ad-hoc queries.
	refreshPart = 0.8
	// surplusPart is the most that all surplus adds to a round when quota is short.
	surplusPart = 0.25
)

// pace has the times from one refresh to the next that the budget can keep up.
type pace struct {
	ordinary, adHoc time.Duration
	usual, longest  time.Duration
	demand          *demand
	// surplusEach is the requests in a round for one namespace's surplus.
	surplusEach float64
}

func (s *Scheduler) currentPace(now time.Time) pace {
	d := s.currentDemand()
	p := pace{ordinary: s.period(now, false), adHoc: s.period(now, true), usual: s.config.RefreshPeriod, longest: s.longestPeriod(), demand: d}
	if d.allSurplus > 0 {
		fitting := refreshPart * p.ordinary.Seconds() / s.budget.TimeFor(now, 1).Seconds()
		p.surplusEach = fairShare(max(fitting-float64(d.ordinary), d.grantedSurplus()), slices.Sorted(maps.Values(d.surplus)))
	}
	return p
}

func (p pace) periodOf(e *entry) time.Duration {
	switch {
	case e.oneOff:
		return p.usual
	case e.isAdHoc():
		return p.adHoc
	case e.surplus:
		return p.surplusPeriod(e.namespace())
	}
	return p.ordinary
}

// surplusPeriod fits a namespace's surplus into what ordinary queries leave.
func (p pace) surplusPeriod(namespace string) time.Duration {
	wanted := p.demand.surplus[namespace]
	if wanted <= p.surplusEach {
		return p.ordinary
	}
	return time.Duration(min(float64(p.ordinary)*wanted/p.surplusEach, float64(p.longest)))
}

// fairShare is the most that one claim gets, when smaller ones are met in full.
func fairShare(supply float64, ascending []float64) float64 {
	for i, claim := range ascending {
		if even := supply / float64(len(ascending)-i); claim >= even {
			return even
		}
		supply -= claim
	}
	return ascending[len(ascending)-1]
}

func (d *demand) grantedSurplus() float64 { return min(d.allSurplus, surplusPart*float64(d.ordinary)) }

// isShort reports whether the budget cannot keep up the configured period.
func (s *Scheduler) isShort(now time.Time) bool {
	return s.budget.TimeFor(now, s.currentDemand().tracked()/refreshPart) > s.config.RefreshPeriod
}

// period is that of ordinary queries, or of ad-hoc ones.
func (s *Scheduler) period(now time.Time, adHoc bool) time.Duration {
	d := s.currentDemand()
	requests := (float64(d.ordinary) + d.grantedSurplus()) / refreshPart
	if adHoc {
		// Half of their allowance is left for names that nobody has asked for yet.
		requests = float64(d.adHoc) / (s.adHocPart(now) / 2)
	}
	return min(max(s.budget.TimeFor(now, requests), s.config.RefreshPeriod), s.longestPeriod())
}

func (s *Scheduler) longestPeriod() time.Duration {
	return s.config.RefreshPeriod + s.config.MaxSlowdown
}

// Stats describe the present pace.
type Stats struct {
	// Tracked and AdHoc count queries. Apart counts those of either kind that
	// Datadog has refused.
	Tracked, AdHoc, Apart int
	// Period is the longest in force for autoscalers.
	Period time.Duration
	// Allowed, Projected and Wanted are in requests a second: what the budget
	// gives, what refreshes take, and what they would take if not slowed down.
	Allowed, Projected, Wanted float64
}

// Stats returns the present pace.
func (s *Scheduler) Stats(now time.Time) Stats {
	d, p := s.currentDemand(), s.currentPace(now)
	stats := Stats{
		Tracked: len(s.entries) - len(s.adHoc),
		AdHoc:   len(s.adHoc),
		Period:  p.ordinary,
		Allowed: s.budget.Rate(),
		Wanted:  (d.tracked() + float64(d.adHoc)) / s.config.RefreshPeriod.Seconds(),
	}
	projected := float64(d.ordinary)/p.ordinary.Seconds() + float64(d.adHoc)/p.adHoc.Seconds()
	for namespace, requests := range d.surplus {
		period := p.surplusPeriod(namespace)
		projected += requests / period.Seconds()
		stats.Period = max(stats.Period, period)
	}
	stats.Projected = min(projected, stats.Allowed)
	for key, l := range s.lanes {
		if key.purpose == retryAlone && !key.probes {
			stats.Apart += l.Len()
		}
	}
	return stats
}
