package advise

import (
	"math"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

func (a *advisor) fewest() int32 { return max(lowestMinimum, a.service.Fewest) }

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
