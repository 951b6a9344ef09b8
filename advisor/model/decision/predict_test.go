package decision_test

import (
	"math"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// predicting applies a Ready forecast of so many replicas, at 100 each, and then makes the changes.
func predicting(replicas int32, changes ...func(*scene)) func(*scene) {
	return func(s *scene) {
		s.Average = true
		s.Predictive = &decision.Predictive{Goal: forecast.Goal{Capacity: 100, Budget: 0.01, Startup: 3 * time.Minute}, Apply: true}
		s.Outlook = &forecast.Outlook{
			State: forecast.Ready, Through: now.Add(-time.Minute), Lag: time.Minute, Replicas: replicas, Demand: 100*float64(replicas) - 20,
		}
		for _, change := range changes {
			change(s)
		}
	}
}

func after(duration time.Duration) func(*scene) { return func(s *scene) { s.wait(duration) } }

func TestForecastProposes(t *testing.T) {
	runScenes(t, []sceneCase{
		{"more, within the watermarks", of(fresh(700)), predicting(13), "Forecast 13"},
		{"fewer, within the watermarks", of(fresh(700)), predicting(8), "Forecast 8"},
		{"what the newest value needs", of(fresh(1201)), predicting(8), "Forecast 13"},
		{"no more for a value exactly at capacity", of(fresh(2.7)), predicting(9, func(s *scene) { s.Predictive.Capacity = 0.3 }), "Forecast 9"},
		{"a multiple of the modulo", of(fresh(700)), predicting(11, func(s *scene) { s.Modulo = 4 }), "Forecast 12"},
		{"but not for a negative value", of(fresh(-5)), predicting(9), "MetricFailed 10"},
		{"for an enormous value", of(fresh(math.MaxFloat64)), predicting(9), "Forecast 2147483647, ScaleUpLimit 15"},
		{"more despite a zero", of(fresh(0)), predicting(12), "Forecast 12"},
		{"fewer on a zero that can be true", of(fresh(0)), predicting(8, func(s *scene) { s.TolerateZero = true }), "Forecast 8"},
		{"more while the metric fails", of(lastGood(700)), predicting(12), "Forecast 12"},
		{"more while it is late", of(fresh(700)), predicting(12, after(5*time.Minute)), "Forecast 12"},
	})
}

func TestForecastNeverShrinksOnDoubtfulData(t *testing.T) {
	runScenes(t, []sceneCase{
		{"a zero", of(fresh(0)), predicting(8), "ZeroDistrusted 10"},
		{"a last good value", of(lastGood(700)), predicting(8), "MetricFailed 10"},
		{"no value", of(failed), predicting(8), "MetricFailed 10"},
		{"not a number", of(fresh(math.NaN())), predicting(8), "MetricFailed 10"},
		{"an awaited value", of(decision.Sample{}), predicting(8), "MetricAwaited 10"},
		{"a value that the forecast did not expect, as after false zeros", of(fresh(700)), predicting(1), "Forecast 10"},
		{"but does on one that it just covers", of(fresh(800)), predicting(8), "Forecast 8"},
		{"a late forecast", of(fresh(700)), predicting(8, after(3*time.Minute)), "Forecast 10"},
		{"but does until it is late", of(fresh(700)), predicting(8, after(3*time.Minute-time.Second)), "Forecast 8"},
	})
}

func TestOtherRulesHoldOverAForecast(t *testing.T) {
	runScenes(t, []sceneCase{
		{"limit", of(fresh(100)), predicting(2), "Forecast 2, ScaleDownLimit 8"},
		{"maximum", of(fresh(700)), predicting(14, func(s *scene) { s.Max = 12 }), "Forecast 14, TooManyReplicas 12"},
		{"window", of(fresh(700)), predicting(8, func(s *scene) { s.LastScale = now.Add(-time.Minute) }), "Forecast 8, BackoffDownscale 10"},
		{"delay", of(fresh(700)), predicting(8, func(s *scene) { s.Down.Delay = time.Minute }), "Forecast 8, DownscaleDelay 10"},
		{"pause", of(fresh(700)), predicting(12, func(s *scene) { s.PauseUp = true }), "Forecast 12, Paused 10"},
	})
}

func TestWatermarksDecideUnlessAForecastIsInForce(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*scene)
		want   forecast.State
	}{
		"advising":         {func(s *scene) { s.Predictive.Apply = false }, forecast.Ready},
		"no outlook":       {func(s *scene) { s.Outlook = nil }, forecast.Learning},
		"learning":         {func(s *scene) { s.Outlook.State = forecast.Learning }, forecast.Learning},
		"missing budget":   {func(s *scene) { s.Outlook.State = forecast.MissingBudget }, forecast.MissingBudget},
		"outdated":         {after(10 * time.Minute), decision.Outdated},
		"per replica":      {func(s *scene) { s.Average, s.Samples[0].Value = false, 70 }, decision.Unsupported},
		"tenfold capacity": {func(s *scene) { s.Predictive.Capacity = 1000 }, decision.CapacityDoubted},
		"no capacity yet":  {func(s *scene) { s.Predictive.Capacity = 0 }, forecast.Learning},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(fresh(700))
			predicting(13, c.change)(s)
			decided := s.decide()
			wantSteps(t, decided, "WithinWatermarks 10")
			if got := decided.Prediction; got.InForce || got.State != c.want {
				t.Errorf("got %+v, want %s and not in force", got, c.want)
			}
		})
	}
}

func TestTheLargestOfAForecastAndOtherMetricsWins(t *testing.T) {
	ofCPU := func(s *scene) {
		s.Average, s.CPUReported, s.Predictive.Capacity, s.Basis = false, true, 0, &forecast.Basis{Capacity: 0.5, CPURequest: 0.5, OfCPU: true}
	}
	runScenes(t, []sceneCase{
		{"the forecast", of(fresh(700), fresh(700)), predicting(13), "Forecast 13"},
		{"another metric", of(fresh(700), fresh(1400)), predicting(13), "AboveHighWatermark 14"},
		{"another, while the forecast's fails", of(failed, fresh(1400)), predicting(13), "AboveHighWatermark 14"},
		{"a forecast of CPU, beside a figure for each pod", of(fresh(70)), predicting(13, ofCPU), "WithinWatermarks 10, Forecast 13"},
		{"which never lowers that", of(fresh(70)), predicting(3, ofCPU), "WithinWatermarks 10"},
		{"nor takes a capacity in other units for cores", of(fresh(70)), predicting(13, ofCPU, func(s *scene) { s.Predictive.Capacity = 100 }), "WithinWatermarks 10"},
	})
}

func TestAForecastIsRecheckedWhenItAges(t *testing.T) {
	for replicas, want := range map[int32]time.Duration{8: 3 * time.Minute, 13: 10 * time.Minute} {
		s := newScene(fresh(700))
		predicting(replicas)(s)
		if got := s.decide().Recheck.Sub(now); got != want {
			t.Errorf("a forecast of %d is rechecked after %s, want %s", replicas, got, want)
		}
	}
}

func TestDelaysNameTheForecastThatTheyWaitFor(t *testing.T) {
	for replicas, want := range map[int32]string{8: "fewer", 12: "more"} {
		s := newScene(fresh(700))
		predicting(replicas, func(s *scene) { s.Up.Delay, s.Down.Delay = time.Minute, time.Minute })(s)
		if got := s.decide().Deciding().Message; got != "the forecast must first ask for "+want+" replicas for 1m0s, until 2027-03-01T12:01:00Z" {
			t.Errorf("a forecast of %d is delayed with %q", replicas, got)
		}
	}
}

func TestForecastMessages(t *testing.T) {
	const goal = " within 4m0s, at 100 a replica and a 1% overload budget"
	for want, arrange := range map[string]func(*scene){
		"; the forecast plans for a demand of 880" + goal:                                                     predicting(9),
		"; the forecast plans for a demand of 750" + goal + ", and keeps 9 replicas until the dip has lasted": predicting(9, func(s *scene) { s.Outlook.Demand = 750 }),
		", more than was forecast, and a replica carries 100":                                                 predicting(6),
		"; no scale down while the forecast has had no value since 2027-03-01T11:59:00Z":                      predicting(9, after(5*time.Minute)),
	} {
		s := newScene(fresh(700))
		arrange(s)
		if got := s.decide().Steps[0].Message; got != "metric0 is 700 in total"+want {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}
