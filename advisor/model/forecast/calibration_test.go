package forecast_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
)

func TestSpendsItsBudgetAndNoMore(t *testing.T) {
	var held float64
	everyFiveMinutes := func(minute int, random *rand.Rand) float64 {
		if minute%5 == 0 {
			held = daily(minute, random)
		}
		return held
	}
	heavyTailed := func(_ int, random *rand.Rand) float64 { return 1000 / math.Cbrt(1-random.Float64()) }
	patchy := func(minute int, random *rand.Rand) float64 {
		if random.IntN(5) == 0 || minute/day == 4 {
			return math.NaN()
		}
		return daily(minute, random)
	}
	for name, c := range map[string]struct {
		demand           shape
		capacity, budget float64
		startup, lag     int
	}{
		"daily":             {daily, 100, 0.01, 3, 1},
		"few replicas":      {daily, 1000, 0.01, 3, 1},
		"many replicas":     {daily, 10, 0.01, 3, 1},
		"small budget":      {daily, 100, 0.002, 3, 1},
		"large budget":      {daily, 100, 0.05, 3, 1},
		"instant start":     {daily, 100, 0.01, 0, 1},
		"slow and late":     {daily, 100, 0.01, 15, 5},
		"coarse":            {everyFiveMinutes, 100, 0.01, 3, 1},
		"heavy tail":        {heavyTailed, 100, 0.01, 3, 1},
		"gaps":              {patchy, 100, 0.01, 3, 1},
		"triples":           {daily.times(3, 4*day, math.MaxInt), 100, 0.01, 3, 1},
		"falls to a third":  {daily.times(3, 0, 4*day), 100, 0.01, 3, 1},
		"starts after idle": {daily.times(0, 0, 4*day), 100, 0.01, 3, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			goal := forecast.Goal{Capacity: c.capacity, Budget: c.budget, Startup: time.Duration(c.startup) * time.Minute}
			rules := rulesFor(goal, 3)
			rules.Lag = time.Duration(c.lag) * time.Minute
			wpa := predictive(goal)
			wpa.Policy.TolerateZero = true
			got := evaluate(wpa, c.demand.over(12), rules)
			if spent := got.OverloadedShare() / c.budget; spent < 0.5 || spent > 1.25 {
				t.Errorf("spent %.2f of the budget, want 0.5 to 1.25", spent)
			}
			if got.Forecast < got.Minutes-c.lag {
				t.Errorf("in force for %d of %d minutes", got.Forecast, got.Minutes)
			}
		})
	}
}

func TestMeetsARegularBurstWithoutHoldingItsReplicas(t *testing.T) {
	for name, period := range map[string]int{"hourly": 60, "daily": day} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A burst is 1.7% of the minutes, so the budget cannot absorb it.
			inBurst := func(minute int) bool { return minute%period >= period/2 && minute%period < period/2+period/60 }
			demand := shape(func(minute int, random *rand.Rand) float64 {
				if inBurst(minute) {
					return 2000 + 30*random.NormFloat64()
				}
				return 1000 + 30*random.NormFloat64()
			}).over(9)
			got := evaluate(predictive(usual), demand, rulesFor(usual, 5))
			if got.OverloadedShare() > 0.0125 || got.waste > 0.2*got.ideal {
				t.Errorf("overloaded %.2f%% of minutes, with %.0f%% of waste", 100*got.OverloadedShare(), 100*got.waste/got.ideal)
			}
		})
	}
}

func TestLearnsTheWorkingWeek(t *testing.T) {
	const opens = 9 * 60
	// From Monday to Friday, demand triples within a quarter of an hour, for three hours.
	demand := shape(func(minute int, random *rand.Rand) float64 {
		level := 850.0
		if since := minute%day - opens; minute/day%7 < 5 && since >= 0 && since < 180 {
			level += 2000 * min(float64(since)/15, 1)
		}
		return level * math.Exp(0.02*random.NormFloat64())
	}).over(13)
	run, rules := replay.Run(predictive(usual), demand, rulesFor(usual, 0)), rulesFor(usual, 0)
	for minute := opens - 5; minute < opens+15; minute++ {
		if monday := 7*day + minute; run[monday].Serving < rules.Need(demand.Values[monday]) {
			t.Errorf("after a weekend, minute %d of Monday's ramp is overloaded", minute-opens)
		}
		if saturday := run[12*day+minute].Replicas; saturday > 10 {
			t.Errorf("on Saturday it has %d replicas for minute %d of a ramp that never comes then", saturday, minute-opens)
		}
	}
}

func TestKeepsItsReplicasThroughASuddenFallAndThenFollows(t *testing.T) {
	const falls = 2*day + 600
	all := outlooks(usual, daily.times(0.1, falls, math.MaxInt).over(3))
	if before := all[falls-1].Replicas; all[falls+13].Replicas < before || all[falls+25].Replicas > before/4 {
		t.Errorf("%d replicas are %d after 13 minutes and %d after 25", before, all[falls+13].Replicas, all[falls+25].Replicas)
	}
}

func TestAnotherCapacityForgetsNothing(t *testing.T) {
	demand, doubled := daily.over(3), usual
	doubled.Capacity *= 2
	want, model := outlooks(doubled, demand), forecast.New(usual, time.Minute)
	for minute, value := range demand.Values {
		if minute == 2*day+600 {
			model.Resize(doubled.Capacity, doubled.Startup)
		}
		if got := model.Outlook(); minute >= 2*day+600 && (got.State != forecast.Ready || math.Abs(float64(got.Replicas-want[minute-1].Replicas)) > 3) {
			t.Fatalf("minute %d: got %+v, want about %d replicas", minute, got, want[minute-1].Replicas)
		}
		model.Observe(demand.Time(minute), value)
	}
}

func TestKeepsItsBudgetThroughRulesThatSlowIt(t *testing.T) {
	wpa := predictive(usual)
	wpa.Policy.Up.Delay = 4 * time.Minute
	walk := 0.0
	demand := shape(func(_ int, random *rand.Rand) float64 {
		walk = 0.995*walk + 60*random.NormFloat64()
		return 4000 + walk
	}).over(10)
	if got := evaluate(wpa, demand, rulesFor(usual, 4)).OverloadedShare(); got > 0.0125 {
		t.Errorf("overloaded %.2f%% of minutes", 100*got)
	}
}

func TestFlatDemandSettlesNearItsNeed(t *testing.T) {
	for demand, want := range map[float64]int32{0: 1, 1: 1, 1250: 13} {
		for _, outlook := range outlooks(usual, flat(demand).over(3))[day:] {
			if outlook.Replicas != want || outlook.State != forecast.Ready {
				t.Fatalf("%v: got %+v, want %d replicas", demand, outlook, want)
			}
		}
	}
}

func TestNoDecisionDependsOnLaterData(t *testing.T) {
	const cut = 2*day + 600
	for _, lag := range []int{1, 5} {
		rules := rulesFor(usual, 0)
		rules.Lag = time.Duration(lag) * time.Minute
		plain := replay.Run(predictive(usual), daily.over(3), rules)
		changed := replay.Run(predictive(usual), daily.times(2, cut, math.MaxInt).over(4), rules)
		if !plain[cut].Forecast || !slices.Equal(plain[:cut+lag], changed[:cut+lag]) {
			t.Errorf("with a lag of %d, a forecast's decision changed before the data did", lag)
		}
		if plain[cut+lag] == changed[cut+lag] {
			t.Errorf("with a lag of %d, the first decision to see the change ignored it", lag)
		}
	}
}

func TestFalseZerosCostNoHeadroomAfterwards(t *testing.T) {
	const mended = 3*day + 700
	demand := daily.times(0, mended-30, mended).over(4)
	plain := replay.Run(predictive(usual), daily.over(4), rulesFor(usual, 0))
	broken := replay.Run(predictive(usual), demand, rulesFor(usual, 0))
	for minute := mended - 30; minute < mended+15; minute++ {
		if got, want := broken[minute].Replicas, plain[minute].Replicas; got < want*95/100 {
			t.Fatalf("%d minutes after the zeros it has %d replicas, against %d without them", minute-mended, got, want)
		}
	}
}
