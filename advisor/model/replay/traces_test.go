package replay

import (
	"math"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

// The reference figures come from an independent model of the stock HPA.
func TestAgreesWithTheReferenceScores(t *testing.T) {
	for _, want := range []struct {
		name                             string
		capacity, targetPercent          float64
		ideal, hours, overloaded, events float64
	}{
		{"crane-daily-bursts", 0.29334025, 36, 2252, 6068, 0.86, 76},
		{"ms-mongo-level-shift", 9.5395836, 88, 3026, 3426, 0.83, 39},
		{"nab-elb-requests", 6.55, 4, 1961, 49566, 0.99, 277},
	} {
		t.Run(want.name, func(t *testing.T) {
			t.Parallel()
			demand := sharedTrace(t, want.name)
			// An HPA's target has only three decimals.
			for i := range demand.Values {
				demand.Values[i] *= 1000
			}
			rules := Rules{Capacity: 1000 * want.capacity, Startup: 3 * time.Minute, Warmup: 7 * 24 * time.Hour}
			score := Evaluate(Run(stockHPA(t, rules.Capacity*want.targetPercent/100), demand, rules), demand, rules)
			near := func(what string, got, want, tolerance float64) {
				if math.Abs(got-want) > tolerance {
					t.Errorf("%s: got %.2f, want %v", what, got, want)
				}
			}
			near("ideal", Ideal(demand, rules), want.ideal, 0.5)
			near("replica-hours", score.ReplicaHours, want.hours, want.hours/2000)
			near("overloaded percent", 100*score.OverloadedShare(), want.overloaded, 0.01)
			near("events a day", score.EventsPerDay(), want.events, 1)
		})
	}
}

func sharedTrace(t testing.TB, name string) timeseries.Series {
	t.Helper()
	return shareddata.Trace(t, shareddata.Path(t, "traces/"+name+".csv"))
}
