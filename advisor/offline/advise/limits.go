package advise

import (
	"math"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const statefulSet = "StatefulSet"

// fewest is the least minimum that is advised. A StatefulSet's may be its quorum, or hold its shards.
func (a *advisor) fewest() int32 {
	if a.Target.Kind == statefulSet {
		return max(lowestMinimum, a.service.Fewest, a.Model.Subject.Settings().Min)
	}
	return max(lowestMinimum, a.service.Fewest)
}

// keepFewest raises a minimum that is too low, where today's settings keep the replicas above it and the new ones would not.
func (a *advisor) keepFewest(search *replay.Search, best replay.Fit) replay.Fit {
	m, fewest, settings := a.Model, a.fewest(), best.Settings
	tooFew := func(replicas int32) bool { return replicas < fewest }
	if settings.Min >= fewest || shareOf(replay.Run(m.Subject.With(settings), m.Demand, m.Rules), tooFew) <= shareOf(a.Before, tooFew)+atRisk {
		return best
	}
	settings.Min, settings.Max = fewest, max(settings.Max, fewest)
	return search.Try(settings)
}

// limits offer bounds from what the load needs.
func (a *advisor) limits(budget float64) replay.Limits {
	m := a.Model
	rules := m.Rules.Weakened(a.options.Headroom)
	limits := replay.Limits{Budget: budget, EventsPerDay: max(mostGrowth*a.today.EventsPerDay(), fewScales), Minimums: minimums(m.Demand, rules, a.fewest())}
	// The headroom is margin enough for an HPA's two settings, but not for a WPA's ten.
	_, limits.RoomForChance = m.Subject.Tunable.(replay.WPA)
	// A lower maximum saves nothing in ordinary weeks, and fails in the one that matters.
	const growth = 1.25
	for _, load := range quantiles(m.Demand, 0.99, 0.999) {
		limits.Maximums = append(limits.Maximums, max(rules.Need(growth*load), m.Subject.Settings().Max))
	}
	return limits
}

// minimums are the fewest that is allowed, and those that carry the load for ever more of the time.
func minimums(demand timeseries.Series, rules replay.Rules, fewest int32) []int32 {
	counts := []int32{fewest}
	for _, load := range quantiles(demand, 0.5, 0.9, 0.99, 0.999) {
		counts = append(counts, max(rules.Need(load), fewest))
	}
	return counts
}

func quantiles(demand timeseries.Series, shares ...float64) (loads []float64) {
	sorted := slices.DeleteFunc(slices.Clone(demand.Values), math.IsNaN)
	slices.Sort(sorted)
	for _, share := range shares {
		loads = append(loads, sorted[int(share*float64(len(sorted)-1))])
	}
	return loads
}

// search starts a new HPA at some minimum, with room to double.
func (a *advisor) search(limits replay.Limits, minimum int32) (*replay.Search, error) {
	m := a.Model
	autoscaler := m.Subject.Tunable
	if settings := autoscaler.Settings(); a.Autoscaler == nil {
		settings.Min, settings.Max = minimum, max(2*settings.Max, minimum, slices.Max(limits.Maximums))
		autoscaler = autoscaler.With(settings)
	}
	return replay.NewSearch(autoscaler, m.Demand, m.Rules, a.options.Headroom)
}
