package schedule

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/query"
)

const (
	// refreshPart of the budget's rate is planned for autoscalers' refreshes. The
	// rest is for first fetches, probes, bisection and ad-hoc queries.
	refreshPart = 0.8
	// ownWindows is how many windows a namespace may have to itself when quota is
	// short. Each costs a request in every period, however few queries it holds.
	ownWindows = 4
)

// demand counts the requests that one round of refreshes takes.
type demand struct {
	tracked, adHoc int
	// surplusWindows are those beyond ownWindows. tracked includes them.
	surplusWindows map[time.Duration]bool
}

// traffic is the refresh load of one window.
type traffic struct {
	requests  float64
	namespace string
	shared    bool
}

func (s *Scheduler) currentDemand() *demand {
	if s.demand == nil {
		s.demand = s.countDemand()
	}
	return s.demand
}

func (s *Scheduler) countDemand() *demand {
	tracked, adHoc := map[time.Duration]traffic{}, map[time.Duration]traffic{}
	for _, e := range s.entries {
		if e.isSuspect() {
			continue // its namespace's allowance pays, and nobody is slowed for it
		}
		windows := tracked
		if e.isAdHoc() {
			windows = adHoc
		}
		t, known := windows[e.key.Window]
		t.shared = t.shared || known && t.namespace != e.namespace()
		t.namespace = e.namespace()
		t.requests += 1 / float64(max(min(s.config.BatchSize, query.MaxSize/e.size, maxSeries/max(e.series, 1)), 1))
		windows[e.key.Window] = t
	}

	d := &demand{surplusWindows: map[time.Duration]bool{}}
	for _, t := range adHoc {
		d.adHoc += t.wholeRequests()
	}
	owned := map[string]int{}
	for _, window := range slices.Sorted(maps.Keys(tracked)) {
		t := tracked[window]
		d.tracked += t.wholeRequests()
		if !t.shared && t.wholeRequests() == 1 {
			if owned[t.namespace]++; owned[t.namespace] > ownWindows {
				d.surplusWindows[window] = true
			}
		}
	}
	return d
}

// wholeRequests forgives the rounding in 35 additions of 1/35.
func (t traffic) wholeRequests() int { return int(math.Ceil(t.requests - 1e-6)) }

// isShort reports whether the budget cannot keep up the configured period.
func (s *Scheduler) isShort(now time.Time) bool {
	return s.budget.TimeFor(now, float64(s.currentDemand().tracked)/refreshPart) > s.config.RefreshPeriod
}

// period is the time from one refresh to the next that the budget can keep up.
func (s *Scheduler) period(now time.Time, adHoc bool) time.Duration {
	d := s.currentDemand()
	requests := float64(d.tracked-len(d.surplusWindows)) / refreshPart
	if adHoc {
		// Half of their allowance is left for names that nobody has asked for yet.
		requests = float64(d.adHoc) / (s.adHocPart(now) / 2)
	}
	return min(max(s.budget.TimeFor(now, requests), s.config.RefreshPeriod), s.config.RefreshPeriod+s.config.MaxSlowdown)
}

// Stats describe the present pace.
type Stats struct {
	// Tracked and AdHoc count queries. Apart counts those of either kind that
	// Datadog has refused.
	Tracked, AdHoc, Apart int
	// Period is the one in force for autoscalers.
	Period time.Duration
	// Allowed, Projected and Wanted are in requests a second: what the budget
	// gives, what refreshes take, and what they would take if not slowed down.
	Allowed, Projected, Wanted float64
}

// Stats returns the present pace.
func (s *Scheduler) Stats(now time.Time) Stats {
	d := s.currentDemand()
	stats := Stats{
		Tracked: len(s.entries) - len(s.adHoc),
		AdHoc:   len(s.adHoc),
		Period:  s.period(now, false),
		Allowed: s.budget.Rate(),
		Wanted:  float64(d.tracked+d.adHoc) / s.config.RefreshPeriod.Seconds(),
	}
	stats.Projected = min(float64(d.tracked)/stats.Period.Seconds()+float64(d.adHoc)/s.period(now, true).Seconds(), stats.Allowed)
	for key, l := range s.lanes {
		if key.purpose == retryAlone {
			stats.Apart += l.Len()
		}
	}
	return stats
}
