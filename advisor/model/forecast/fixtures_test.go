package forecast_test

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const day = 24 * 60

var (
	monday = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	usual  = forecast.Goal{Capacity: 100, Budget: 0.01, Startup: 3 * time.Minute}
)

// shape gives the demand of a minute; NaN is a gap.
type shape func(minute int, random *rand.Rand) float64

func (s shape) over(days int) timeseries.Series {
	random := rand.New(rand.NewPCG(1, 2))
	demand := timeseries.Series{Start: monday, Values: make([]float64, days*day)}
	for minute := range demand.Values {
		demand.Values[minute] = s(minute, random)
	}
	return demand
}

// daily is a cycle that calls for 10 to 40 replicas, with 5% of noise.
var daily shape = func(minute int, random *rand.Rand) float64 {
	return (2500 - 1500*math.Cos(2*math.Pi*float64(minute)/day)) * math.Exp(0.05*random.NormFloat64())
}

func flat(value float64) shape { return func(int, *rand.Rand) float64 { return value } }

// times multiplies the minutes from one up to another.
func (s shape) times(factor float64, from, until int) shape {
	return func(minute int, random *rand.Rand) float64 {
		if minute >= from && minute < until {
			return factor * s(minute, random)
		}
		return s(minute, random)
	}
}

// outlooks returns the outlook after each minute.
func outlooks(goal forecast.Goal, demand timeseries.Series) []forecast.Outlook {
	model, all := forecast.New(goal, time.Minute), make([]forecast.Outlook, len(demand.Values))
	for minute := range all {
		if value, known := demand.At(minute); known {
			model.Observe(demand.Time(minute), value)
		}
		all[minute] = model.Outlook()
	}
	return all
}

// predictive is a WPA whose own limits are open. Its watermarks are 50% and 80% of capacity.
func predictive(goal forecast.Goal) replay.WPA {
	return replay.WPA{Policy: decision.Policy{
		Min: 1, Max: 1000, Average: true, Modulo: 1,
		Metrics:  []decision.Metric{{Name: "requests", Low: 0.5 * goal.Capacity, High: 0.8 * goal.Capacity}},
		Up:       decision.Pace{LimitPercent: 1000, Window: time.Minute},
		Down:     decision.Pace{LimitPercent: 99, Window: time.Minute},
		Controls: decision.Controls{Predictive: &decision.Predictive{Goal: goal, Apply: true}},
	}}
}

func rulesFor(goal forecast.Goal, warmupDays int) replay.Rules {
	return replay.Rules{Capacity: goal.Capacity, Startup: goal.Startup, Warmup: time.Duration(warmupDays) * 24 * time.Hour}
}

// result is a score with its replica-hours above the ideal.
type result struct {
	replay.Score
	waste, ideal float64
}

func evaluate(autoscaler replay.Autoscaler, demand timeseries.Series, rules replay.Rules) result {
	score, ideal := replay.Evaluate(replay.Run(autoscaler, demand, rules), demand, rules), replay.Ideal(demand, rules)
	return result{Score: score, waste: score.ReplicaHours - ideal, ideal: ideal}
}
