package refresh

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/quota"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// refreshPart of the budget's rate is planned for autoscalers' refreshes. The rest is spare.
	refreshPart = 0.8
	// adHocPart of the rate is the most for ad-hoc queries, and
	// adHocRefreshPart is planned for refreshing those that are read regularly.
	adHocPart        = 0.2
	adHocRefreshPart = 0.15
	adHocBurst       = 30
	// Refreshes are hurried with up to amplePart of their quota, and up to mostHurried requests
	// in a usual period, so that a large fleet's CPU time does not grow with its quota.
	amplePart, mostHurried = 0.5, 30
	// Less than leastHurry times as many requests would gain too little.
	leastHurry = 1.5
	// A longer window is that of a metric which is minutes late or coarse, and gains little by hurry.
	longestHurriedWindow = 10 * time.Minute
	// countPause for each query keeps counting to under 1% of a core.
	countPause = 100 * time.Microsecond
)

// route is the quota of one of Datadog's APIs, and how it is shared out.
type route struct {
	budget *quota.Budget
	// shares and adHocShares pace the refreshes of autoscalers' and of ad-hoc queries.
	shares, adHocShares *quota.Shares
	// hurry is how many times a usual period ample quota lets autoscalers' queries be refreshed, or 1.
	hurry float64
	// spare is for all but autoscalers' refreshes.
	spare, adHocAllowance quota.Allowance
}

func newRoute(config quota.Config) route {
	return route{budget: quota.NewBudget(config), shares: quota.NewShares(nil), adHocShares: quota.NewShares(nil), hurry: 1}
}

func (r *route) sharesOf(adHoc bool) *quota.Shares {
	if adHoc {
		return r.adHocShares
	}
	return r.shares
}

func (s *Scheduler) routeOf(e *entry) *route { return &s.routes[s.apiOf(e)] }

// supply is the requests in a usual period that a part of a route's budget can keep up, in rounds of those wanted.
func (s *Scheduler) supply(now time.Time, r *route, wanted, part float64) float64 {
	round := max(wanted, 1)
	return round * s.config.RefreshPeriod.Seconds() / r.budget.TimeFor(now, round/part).Seconds()
}

// replan follows changes in the queries and in the budgets.
func (s *Scheduler) replan(now time.Time) {
	if s.stale && !now.Before(earliest(s.nextCount, s.nextSweep)) {
		s.stale, s.nextCount = false, now.Add(time.Duration(len(s.entries))*countPause)
		s.recount()
	}
	if s.chooseAPI(now) {
		s.nextSweep = now // which ends the waits that were planned for the other API
		s.recount()
	}
	usual, longest := s.config.RefreshPeriod.Seconds(), s.longestPeriod().Seconds()/s.config.RefreshPeriod.Seconds()
	for api := range s.routes {
		r := &s.routes[api]
		supply := s.supply(now, r, r.shares.Wanted, refreshPart)
		r.shares.Fit(supply, longest)
		r.adHocShares.Fit(s.supply(now, r, r.adHocShares.Wanted, adHocRefreshPart), longest)
		ample := min(amplePart*supply, mostHurried) / max(r.shares.Wanted, 1)
		if r.hurry = 1; ample >= leastHurry {
			r.hurry = max(min(ample, usual/cmp.Or(s.config.ShortestPeriod.Seconds(), usual)), 1)
		}

		// The spare allowance is what refreshes leave: of the rate, and of the burst.
		rate, burst := r.budget.Rate(), float64(r.budget.Burst())
		r.spare.Set(now, max(rate-r.hurry*r.shares.Projected/usual, (1-refreshPart)*rate), max(burst-r.shares.Wanted, burst/2, rate*usual/2, 1))
		r.adHocAllowance.Set(now, adHocPart*rate, adHocBurst)
	}
}

// recount charges each query to the user that would claim least if it paid for
// all its own, so that sharing a query with a large namespace slows nobody.
func (s *Scheduler) recount() {
	alone, tracked, adHoc := rooms{}, [2]rooms{{}, {}}, [2]rooms{{}, {}}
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
		api := s.apiOf(e)
		if e.lane != nil && (e.lane.key.namespace != e.payer || e.lane.key.api != api) {
			s.requeue(e, e.due)
		}
		switch {
		case e.refusals > 0 || e.oneOff: // the spare allowance pays, and nobody is slowed for it
		case e.isAdHoc():
			adHoc[api].add(e, e.payer, s.roomOf(e))
		default:
			tracked[api].add(e, e.payer, s.roomOf(e))
		}
	}
	for api := range s.routes {
		s.routes[api].shares, s.routes[api].adHocShares = quota.NewShares(tracked[api]), quota.NewShares(adHoc[api])
	}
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

func (s *Scheduler) periodOf(e *entry) time.Duration {
	if e.oneOff {
		return s.config.RefreshPeriod
	}
	return s.stretched(s.routeOf(e).sharesOf(e.isAdHoc()).Stretch(e.payer, e.empty))
}

// hurried is the period after which a query that has a value is sent again.
func (s *Scheduler) hurried(e *entry, period time.Duration) time.Duration {
	if e.isAdHoc() || e.key.Window > longestHurriedWindow {
		return period
	}
	return time.Duration(float64(period) / s.routeOf(e).hurry)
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
	// API is the one that takes every query that it can.
	API datadog.API
	// Period is the longest in force for autoscalers, with no regard to hurry.
	Period time.Duration
	// Allowed, Projected and Wanted are in requests a second: what the budget
	// gives, what refreshes take, and what they would take if not slowed down.
	Allowed, Projected, Wanted float64
}

// Stats returns the present pace.
func (s *Scheduler) Stats(now time.Time) Stats {
	s.replan(now)
	usual := s.config.RefreshPeriod.Seconds()
	stats := Stats{Tracked: len(s.entries) - len(s.adHoc), AdHoc: len(s.adHoc), API: s.mainAPI()}
	stats.Allowed = s.routes[stats.API].budget.Rate()
	for _, r := range s.routes {
		stats.Period = max(stats.Period, s.stretched(r.shares.LongestStretch()))
		stats.Projected += min((r.hurry*r.shares.Projected+r.adHocShares.Projected)/usual, r.budget.Rate())
		stats.Wanted += (r.shares.Wanted + r.adHocShares.Wanted) / usual
	}
	for key, l := range s.lanes {
		if key.purpose == retryAlone && !key.probes {
			stats.Apart += l.Len()
		}
	}
	return stats
}
