package refresh

import (
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// refreshPart of the budget's rate is planned for autoscalers' refreshes. The rest is spare.
	refreshPart = 0.8
	// adHocPart of the rate is the most for ad-hoc queries and history, and
	// adHocRefreshPart is planned for refreshing those that are read regularly.
	adHocPart        = 0.2
	adHocRefreshPart = 0.15
	adHocBurst       = 30
	// countPause for each query keeps counting to under 1% of a core.
	countPause = 100 * time.Microsecond
)

// replan follows changes in the queries and in the budget.
func (s *Scheduler) replan(now time.Time) {
	if s.stale && !now.Before(earliest(s.nextCount, s.nextSweep)) {
		s.stale, s.nextCount = false, now.Add(time.Duration(len(s.entries))*countPause)
		s.recount()
	}
	usual := s.config.RefreshPeriod.Seconds()
	fit := func(shares *quota.Shares, part float64) {
		round := max(shares.Wanted, 1)
		shares.Fit(round*usual/s.budget.TimeFor(now, round/part).Seconds(), s.longestPeriod().Seconds()/usual)
	}
	fit(s.shares, refreshPart)
	fit(s.adHocShares, adHocRefreshPart)

	// The spare allowance is what refreshes leave: of the rate, and of the burst.
	rate, burst := s.budget.Rate(), float64(s.budget.Burst())
	s.spare.Set(now, max(rate-s.shares.Projected/usual, (1-refreshPart)*rate), max(burst-s.shares.Wanted, burst/2, rate*usual/2, 1))
	s.adHocAllowance.Set(now, adHocPart*rate, adHocBurst)
}

// recount charges each query to the user that would claim least if it paid for
// all its own, so that sharing a query with a large namespace slows nobody.
func (s *Scheduler) recount() {
	alone, tracked, adHoc := rooms{}, rooms{}, rooms{}
	var users []string
	for _, e := range s.entries {
		users = e.users(users)
		for _, namespace := range users {
			alone.add(e, namespace, s.roomOf(e))
		}
	}
	claims := quota.NewShares(alone)
	for _, e := range s.entries {
		users = e.users(users)
		e.payer = slices.MinFunc(users, func(a, b string) int { return claims.Weight(a, e.empty) - claims.Weight(b, e.empty) })
		if e.lane != nil && e.lane.key.namespace != e.payer {
			s.requeue(e, e.due)
		}
		switch {
		case e.refusals > 0 || e.oneOff: // the spare allowance pays, and nobody is slowed for it
		case e.isAdHoc():
			adHoc.add(e, e.payer, s.roomOf(e))
		default:
			tracked.add(e, e.payer, s.roomOf(e))
		}
	}
	s.shares, s.adHocShares = quota.NewShares(tracked), quota.NewShares(adHoc)
}

type rooms map[quota.Group]quota.Room

func (r rooms) add(e *entry, namespace string, room float64) {
	group := quota.Group{Namespace: namespace, Window: e.key.Window, Empty: e.empty}
	sum := r[group]
	if sum.All += room; !e.proven || e.probing || e.job != nil && e.job.purpose == bisection {
		sum.Waiting += room
	}
	r[group] = sum
}

// roomOf is the part of a request that a query fills.
func (s *Scheduler) roomOf(e *entry) float64 {
	return 1 / float64(max(min(s.config.BatchSize, query.MaxSize/e.size, maxSeries/max(e.series, 1)), 1))
}

func (s *Scheduler) sharesOf(adHoc bool) *quota.Shares {
	if adHoc {
		return s.adHocShares
	}
	return s.shares
}

func (s *Scheduler) periodOf(e *entry) time.Duration {
	if e.oneOff {
		return s.config.RefreshPeriod
	}
	return s.stretched(s.sharesOf(e.isAdHoc()).Stretch(e.payer, e.empty))
}

func (s *Scheduler) stretched(stretch float64) time.Duration {
	const year = 365 * 24 * time.Hour // ten of them are far from overflow
	return time.Duration(min(stretch*float64(s.config.RefreshPeriod), float64(year)))
}

// longestPeriod is the longest that a value outlives.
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
	s.replan(now)
	usual := s.config.RefreshPeriod.Seconds()
	stats := Stats{
		Tracked:   len(s.entries) - len(s.adHoc),
		AdHoc:     len(s.adHoc),
		Period:    s.stretched(s.shares.LongestStretch()),
		Allowed:   s.budget.Rate(),
		Projected: min((s.shares.Projected+s.adHocShares.Projected)/usual, s.budget.Rate()),
		Wanted:    (s.shares.Wanted + s.adHocShares.Wanted) / usual,
	}
	for key, l := range s.lanes {
		if key.purpose == retryAlone && !key.probes {
			stats.Apart += l.Len()
		}
	}
	return stats
}
