package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// fewestMinutes is the least that each part of the history must score.
const fewestMinutes = 60

// curveFactors are the multiples of the budget that the trade-off curve shows.
var curveFactors = []float64{0.1, 0.25, 0.5, 1, 2, 5}

// Limits are what a tuned WPA must keep within.
type Limits struct {
	// Budget is the share of minutes that may be overloaded, as a fraction.
	Budget float64
	// EventsPerDay is 0 for any number.
	EventsPerDay float64
}

// Allow reports whether a score is within both limits.
func (l Limits) Allow(score Score) bool {
	return score.OverloadedShare() <= l.Budget && l.overEvents(score) == 0
}

func (l Limits) overBudget(score fit) float64 { return max(score.risk-l.Budget, 0) }

func (l Limits) overEvents(score Score) float64 {
	return max(score.EventsPerDay()-cmp.Or(l.EventsPerDay, math.Inf(1)), 0)
}

// compare puts first the score nearer to the limits, and within them the cheaper.
func (l Limits) compare(a, b fit) int {
	return cmp.Or(cmp.Compare(l.overBudget(a), l.overBudget(b)), cmp.Compare(l.overEvents(a.Score), l.overEvents(b.Score)),
		cmp.Compare(a.cost(), b.cost()), cmp.Compare(a.Overloaded, b.Overloaded), cmp.Compare(a.ScaleEvents, b.ScaleEvents))
}

// Tuning is the outcome of Tune.
type Tuning struct {
	// Split is the first minute that the search did not see.
	Split int
	// Tried counts the settings that were replayed.
	Tried                    int
	FittedIdeal, UnseenIdeal float64
	// Chosen is the cheapest within the limits, or the nearest to them if none is.
	Current, Chosen Candidate
	// Curve has the cheapest settings for budgets around the one given, where any keep within them.
	Curve []Candidate
	// Causes counts Chosen's overloaded minutes in the whole history, by cause.
	Causes map[string]int
	// Doubtful is true if no settings meet the budget with a margin for statistical error, so that Chosen is the safest and not the cheapest.
	Doubtful bool
}

// Candidate is one choice of settings, scored on both parts of the history.
type Candidate struct {
	Settings
	Budget         float64
	Fitted, Unseen Score
}

// Tune searches the first two thirds of the scored minutes, and scores what it
// finds on the rest. The result depends on its arguments alone. Any forecast is
// left out, as it would take the place of the watermarks.
func Tune(autoscaler Autoscaler, demand timeseries.Series, rules Rules, limits Limits, progress func(done, total int)) (Tuning, error) {
	wpa, ok := autoscaler.(WPA)
	switch {
	case !ok:
		return Tuning{}, errors.New("only a WPA can be tuned; make one with `kubectl wpa convert`, and give that to -f")
	case !wpa.Policy.Average && !wpa.PerReplica():
		return Tuning{}, errors.New("its metric is a sum that scaling cannot move; set algorithm: average first")
	}
	wpa.Policy.Predictive = nil
	split, err := splitMinute(demand, rules)
	if err != nil {
		return Tuning{}, err
	}
	earlier := timeseries.Series{Start: demand.Start, Values: demand.Values[:split:split]}
	later := rules
	later.Warmup = time.Duration(split) * time.Minute

	steps := 0
	done := func() { steps++; progress(steps, rounds*len(axes)+2) }
	s := &search{wpa: wpa, demand: earlier, rules: rules, limits: limits, scores: map[Settings]func() fit{}}
	s.score(wpa.Settings())
	best := s.descend(done)
	inParallel(curveFactors, func(factor float64) attempt {
		return s.calibrate(best.profile, best.level, factor*limits.Budget, math.Inf(1))
	})
	done()

	candidates := []Candidate{{Settings: wpa.Settings(), Budget: limits.Budget}}
	for _, factor := range curveFactors {
		budget := factor * limits.Budget
		candidates = append(candidates, Candidate{Settings: s.best(Limits{budget, limits.EventsPerDay}), Budget: budget})
	}
	candidates = inParallel(candidates, func(c Candidate) Candidate {
		c.Fitted, c.Unseen = s.score(c.Settings).Score, Evaluate(Run(wpa.with(c.Settings), demand, rules), demand, later)
		return c
	})
	tuning := Tuning{
		Split: split, Tried: len(s.scores), FittedIdeal: Ideal(earlier, rules), UnseenIdeal: Ideal(demand, later),
		Current: candidates[0], Chosen: candidates[1+slices.Index(curveFactors, 1)],
	}
	tuning.Curve = slices.DeleteFunc(candidates[1:], func(c Candidate) bool {
		return c.Budget >= 1 || !Limits{c.Budget, limits.EventsPerDay}.Allow(c.Fitted)
	})
	tuning.Causes = Causes(Run(wpa.with(tuning.Chosen.Settings), demand, rules), demand, rules)
	tuning.Doubtful = limits.overBudget(s.score(tuning.Chosen.Settings)) > 0
	done()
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
