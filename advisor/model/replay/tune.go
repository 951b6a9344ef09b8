package replay

import (
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// fewestMinutes is the least that each part of the history must score.
const fewestMinutes = 60

// curveFactors are the multiples of the budget that the trade-off curve shows.
var curveFactors = []float64{0.1, 0.25, 0.5, 1, 2, 5}

// Tuning is the outcome of Tune.
type Tuning struct {
	// Split is the first minute that the search did not see.
	Split int
	// Tried counts the settings that were replayed.
	Tried                    int
	FittedIdeal, UnseenIdeal float64
	// Chosen is the cheapest within the limits, or the nearest to them if none is.
	Current, Chosen Candidate
	// Curve has what Chosen would be for budgets around the one given, where any settings keep within them.
	Curve []Candidate
	// Causes counts Chosen's overloaded minutes in the whole history, by cause.
	Causes map[string]int
	// Doubtful is true if no settings meet the budget with the headroom and room for chance, so that Chosen is the safest and not the cheapest.
	Doubtful bool
}

// Candidate is one choice of settings, scored on both parts of the history.
type Candidate struct {
	Settings
	Budget         float64
	Fitted, Unseen Score
	// Weakened is Unseen for replicas that lack the headroom.
	Weakened Score
}

// Tune searches the first two thirds of the scored minutes, and scores what it finds on the rest.
func Tune(autoscaler Tunable, demand timeseries.Series, rules Rules, limits Limits, headroom float64, progress func(share float64)) (Tuning, error) {
	limits.RoomForChance = true
	split, err := splitMinute(demand, rules)
	if err != nil {
		return Tuning{}, err
	}
	earlier := timeseries.Series{Start: demand.Start, Values: demand.Values[:split:split]}
	later := rules
	later.Warmup = time.Duration(split) * time.Minute

	search, err := NewSearch(autoscaler, earlier, rules, headroom)
	if err != nil {
		return Tuning{}, err
	}
	candidate := func(fit Fit, budget float64) Candidate {
		run := Run(search.autoscaler.With(fit.Settings), demand, rules)
		return Candidate{fit.Settings, budget, fit.Score, Evaluate(run, demand, later), Evaluate(run, demand, later.Weakened(headroom))}
	}
	tuning := Tuning{
		Split: split, FittedIdeal: Ideal(earlier, rules), UnseenIdeal: Ideal(demand, later),
		Current: candidate(search.Try(autoscaler.Settings()), limits.Budget),
	}
	// Each budget has a whole search, since the windows and limits that suit one can be far from another's.
	for i, factor := range curveFactors {
		scaled := limits
		scaled.Budget *= factor
		best := search.Best(scaled)
		point := candidate(best, scaled.Budget)
		if factor == 1 {
			tuning.Chosen, tuning.Doubtful = point, scaled.overBudget(best) > 0
		}
		if scaled.Budget < 1 && scaled.Allow(best.Score) {
			tuning.Curve = append(tuning.Curve, point)
		}
		progress(float64(i+1) / float64(len(curveFactors)))
	}
	tuning.Tried, tuning.Causes = len(search.fits), Causes(Run(search.autoscaler.With(tuning.Chosen.Settings), demand, rules), demand, rules)
	return tuning, nil
}

func splitMinute(demand timeseries.Series, rules Rules) (int, error) {
	var scored []int
	for minute := rules.warmup(); minute < len(demand.Values); minute++ {
		if _, known := demand.At(minute); known {
			scored = append(scored, minute)
		}
	}
	if len(scored) < 3*fewestMinutes {
		return 0, fmt.Errorf("only %d minutes after the warm-up have a value, and tuning needs %d; give more history, at best two weeks", len(scored), 3*fewestMinutes)
	}
	return scored[len(scored)*2/3], nil
}
