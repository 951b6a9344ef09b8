package replay

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

var tuneRules = Rules{Capacity: 100, Startup: 3 * time.Minute, Warmup: time.Hour}

func morning() timeseries.Series { return series(noisyDays(1).Values[:600]...) }

func tuned(t testing.TB, wpa Tunable, demand timeseries.Series, limits Limits) Tuning {
	t.Helper()
	tuning, err := Tune(wpa, demand, tuneRules, limits, 0, func(float64) {})
	must(t, err)
	return tuning
}

var tuneCalmMorning = sync.OnceValues(func() (Tuning, error) {
	return Tune(openWPA(), morning(), tuneRules, Limits{Budget: 0.02}, 0, func(float64) {})
})

// calmTuning is what several tests compare with. They share one search.
func calmTuning(t *testing.T) Tuning {
	t.Helper()
	tuning, err := tuneCalmMorning()
	must(t, err)
	return tuning
}

func TestTuneFindsCheaperSettingsWithinTheBudget(t *testing.T) {
	cautious := openWPA()
	cautious.Policy.Metrics[0].Low, cautious.Policy.Metrics[0].High = 30, 50
	tuning := tuned(t, cautious, morning(), Limits{Budget: 0.02})

	if chosen, current := tuning.Chosen.Fitted, tuning.Current.Fitted; chosen.OverloadedShare() > 0.02 || chosen.ReplicaHours > 0.7*current.ReplicaHours {
		t.Errorf("chose %+v over %+v", chosen, current)
	}
	later := tuneRules
	later.Warmup = time.Duration(tuning.Split) * time.Minute
	if got := Evaluate(Run(cautious.With(tuning.Chosen.Settings), morning(), tuneRules), morning(), later); got != tuning.Chosen.Unseen || got.Minutes != 180 {
		t.Errorf("a replay of the last third scores %+v, but %+v was reported", got, tuning.Chosen.Unseen)
	}
}

func TestEachPointOfTheCurveIsWhatItsBudgetGives(t *testing.T) {
	curve := calmTuning(t).Curve
	if len(curve) != len(curveFactors) {
		t.Fatalf("got %+v", curve)
	}
	if diff := cmp.Diff(tuned(t, openWPA(), morning(), Limits{Budget: curve[0].Budget}).Chosen, curve[0]); diff != "" {
		t.Error(diff)
	}
}

func TestTunedSettingsHoldWhenReplicasCarryLess(t *testing.T) {
	steady := series(make([]float64, 600)...)
	for minute := range steady.Values {
		steady.Values[minute] = 2000 + float64(minute)
	}
	for name, autoscaler := range map[string]Tunable{"WPA": openWPA(), "HPA": stockHPA(t, 40)} {
		tuning, err := Tune(autoscaler, steady, tuneRules, Limits{Budget: 0.01}, 0.1, func(float64) {})
		must(t, err)
		weak := tuneRules
		weak.Capacity = 90
		score := Evaluate(Run(autoscaler.With(tuning.Chosen.Settings), steady, weak), steady, weak)
		if score.OverloadedShare() > 0.01 || score.ReplicaHours > 1.2*Ideal(steady, weak) {
			t.Errorf("%s: at a capacity of 90, %+v scores %+v", name, tuning.Chosen.Settings, score)
		}
	}
}

func TestTuneNeverSeesTheLaterHistory(t *testing.T) {
	calm := calmTuning(t)
	stormy := morning()
	for minute := calm.Split; minute < len(stormy.Values); minute += 10 {
		stormy.Values[minute] *= 100 // beyond maxReplicas
	}
	got := tuned(t, openWPA(), stormy, Limits{Budget: 0.02})
	if got.Chosen.Settings != calm.Chosen.Settings || got.Chosen.Fitted != calm.Chosen.Fitted {
		t.Errorf("later data changed the choice from %+v to %+v", calm.Chosen, got.Chosen)
	}
	if share := got.Chosen.Unseen.OverloadedShare(); share < 0.1 {
		t.Errorf("the storm overloads only %v of the unseen minutes", share)
	}
}

func TestTuneKeepsScaleEventsDown(t *testing.T) {
	free := calmTuning(t).Chosen.Fitted
	limits := Limits{Budget: 0.02, EventsPerDay: free.EventsPerDay() / 2}
	if got := tuned(t, openWPA(), morning(), limits).Chosen.Fitted; !limits.Allow(got) {
		t.Errorf("got %+v, which is outside %+v", got, limits)
	}
}

func TestTunedSettingsRestUnderASteadyLoad(t *testing.T) {
	// Its own band has no width, and is the cheapest for so smooth a rise.
	wpa, ramp := openWPA(), series(make([]float64, 300)...)
	wpa.Policy.Metrics[0].Low, wpa.Policy.Metrics[0].High = 98, 98
	for minute := range ramp.Values {
		ramp.Values[minute] = 2000 + float64(minute)
	}
	tuning := tuned(t, wpa, ramp, Limits{Budget: 0.02})
	settled := tuneRules
	settled.Warmup = 2 * time.Hour
	for _, point := range append(tuning.Curve, tuning.Chosen) {
		for load := 50.0; load < 400; load += 13 {
			steady := series(slices.Repeat([]float64{load}, 240)...)
			if events := Evaluate(Run(wpa.With(point.Settings), steady, tuneRules), steady, settled).ScaleEvents; events > 0 {
				t.Fatalf("%+v scales %d times under a steady %v", point.Settings, events, load)
			}
		}
	}
}

func TestTuneSaysWhenNoSettingsLeaveRoomForChance(t *testing.T) {
	if calmTuning(t).Doubtful {
		t.Error("a calm history leaves doubt")
	}
	burst := morning()
	copy(burst.Values[200:], []float64{1e6, 1e6, 1e6, 1e6}) // beyond maxReplicas, in 1.1% of the fitted minutes
	if got := tuned(t, openWPA(), burst, Limits{Budget: 0.02}); !got.Doubtful || got.Chosen.Fitted.Overloaded != 4 {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkTune14Days(b *testing.B) {
	demand := noisyDays(14)
	for b.Loop() {
		b.ReportMetric(float64(tuned(b, openWPA(), demand, Limits{Budget: 0.01}).Tried), "settings")
	}
}

func BenchmarkTune14DaysOfWebRequests(b *testing.B) {
	demand := sharedTrace(b, "nasa-http-1995")
	demand.Values = demand.Values[:14*24*60]
	for minute := range demand.Values {
		demand.Values[minute] *= tuneRules.Capacity / 3.575
	}
	for b.Loop() {
		b.ReportMetric(float64(tuned(b, openWPA(), demand, Limits{Budget: 0.01}).Tried), "settings")
	}
}
