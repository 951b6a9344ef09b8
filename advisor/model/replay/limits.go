package replay

import (
	"cmp"
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// eventPrice is the share of replica-hours that one scale event a day counts
// for. Were events free, the cheapest settings would follow every ripple.
const eventPrice = 0.0001

// Limits are what a search must keep within.
type Limits struct {
	// Budget is the share of minutes that may be overloaded, as a fraction.
	Budget float64
	// RoomForChance keeps a standard error under the budget, besides the headroom. The best
	// of many settings is partly chosen for its luck, and would often miss the budget later.
	RoomForChance bool
	// EventsPerDay is 0 for any number.
	EventsPerDay float64
	// ReplicaHours is the most that may be spent, or 0 for any number.
	ReplicaHours float64
	// Remedy asks to come as near to the budget as ReplicaHours allow, by settings that only add replicas.
	Remedy bool
	// Minimums and Maximums are bounds to try besides the autoscaler's own.
	Minimums, Maximums []int32
}

// Allow reports whether a score is within the budget and the scale events.
func (l Limits) Allow(score Score) bool {
	return score.OverloadedShare() <= l.Budget && l.overEvents(score) == 0
}

// Hold reports whether a score is within all limits, with the headroom and any room for chance.
func (l Limits) Hold(f Fit) bool { return l.overCost(f)+l.overEvents(f.Score)+l.overBudget(f) == 0 }

func (l Limits) overBudget(f Fit) float64 {
	if l.RoomForChance {
		return max(f.risk.share+f.risk.standardError-l.Budget, 0)
	}
	return max(f.risk.share-l.Budget, 0)
}

func (l Limits) overCost(f Fit) float64 {
	return max(f.ReplicaHours-cmp.Or(l.ReplicaHours, math.Inf(1)), 0)
}

func (l Limits) overEvents(score Score) float64 {
	return max(score.EventsPerDay()-cmp.Or(l.EventsPerDay, math.Inf(1)), 0)
}

// compareExcess puts first the score nearer to the limits.
func (l Limits) compareExcess(a, b Fit) int {
	return cmp.Or(cmp.Compare(l.overCost(a), l.overCost(b)), cmp.Compare(l.overEvents(a.Score), l.overEvents(b.Score)), cmp.Compare(l.overBudget(a), l.overBudget(b)))
}

// compare goes on to put first the cheaper.
func (l Limits) compare(a, b Fit) int {
	return cmp.Or(l.compareExcess(a, b), cmp.Compare(a.cost(), b.cost()), cmp.Compare(a.Overloaded, b.Overloaded))
}

// Fit is how some settings do on the history that a search sees.
type Fit struct {
	Settings
	Score
	risk risk
}

// risk is the share of minutes that replicas without the headroom would have
// overloaded, and the standard error with which that predicts half as long again.
type risk struct{ share, standardError float64 }

func (f Fit) cost() float64 { return f.ReplicaHours * (1 + eventPrice*f.EventsPerDay()) }

func riskOf(run []Minute, demand timeseries.Series, rules Rules) risk {
	// Overloaded minutes come in runs, so the error is taken between long stretches.
	const stretches = 8
	var parts [stretches]Score
	var whole Score
	first := rules.warmup()
	edge := func(i int) int { return first + (len(run)-first)*i/stretches }
	for i := range parts {
		rules.Warmup = time.Duration(edge(i)) * time.Minute
		parts[i] = Evaluate(run[:edge(i+1)], demand, rules)
		whole.Minutes, whole.Overloaded = whole.Minutes+parts[i].Minutes, whole.Overloaded+parts[i].Overloaded
	}
	share, squares := whole.OverloadedShare(), 0.0
	for _, part := range parts {
		excess := float64(part.Overloaded) - share*float64(part.Minutes)
		squares += excess * excess
	}
	// What is predicted is half as long, so it adds twice this history's variance.
	variance := (1 + 2) * squares * stretches / (stretches - 1)
	return risk{share, math.Sqrt(variance) / float64(max(whole.Minutes, 1))}
}
