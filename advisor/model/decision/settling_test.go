package decision_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func fallen(peak, value float64) decision.Sample {
	return decision.Sample{HasValue: true, Value: value, Time: now, Peak: peak, Settled: now.Add(-2 * time.Minute)}
}

func doubted(value float64) decision.Sample {
	return decision.Sample{HasValue: true, Value: value, Time: now, Doubt: "has only just resumed"}
}

func TestOnlySettledValuesRemoveReplicas(t *testing.T) {
	zero := func(s *scene) {
		s.Average, s.TolerateZero, s.ZeroAfter, s.IdleSince = true, true, time.Minute, now.Add(-time.Hour)
	}
	runScenes(t, []sceneCase{
		{"a fall from inside the band", of(fallen(70, 20)), nil, "ValueUnsettled 10"},
		{"a fall from under it goes as far as the peak", of(fallen(44, 20)), nil, "BelowLowWatermark 8"},
		{"a peak that has passed adds nothing", of(fallen(300, 70)), nil, "WithinWatermarks 10"},
		{"a doubted value holds", of(doubted(20)), nil, "ValueUnsettled 10"},
		{"and holds another metric's scale down", of(fresh(20), doubted(20)), nil, "ValueUnsettled 10"},
		{"but may add", of(doubted(140)), nil, "AboveHighWatermark 14"},
		{"a negative value is a failure", of(fresh(-1)), nil, "MetricFailed 10"},
		{"zero waits for its peak", of(fallen(700, 0)), zero, "ValueUnsettled 10, ValueUnsettled 10"},
	})
}

func TestNoReadyPod(t *testing.T) {
	total := func(s *scene) { s.Average, s.Pods.Ready = true, 0 }
	runScenes(t, []sceneCase{
		{"a total adds", of(fresh(1400)), total, "AboveHighWatermark 14"},
		{"it removes none", of(fresh(30)), total, "TooFewReadyPods 10"},
		{"a stated share holds", of(fresh(1400)), func(s *scene) { total(s); s.MinAvailablePercent = 1 }, "TooFewReadyPods 10"},
	})
}

// watch has a scene see its pods for a while, with a value inside the band.
func (s *scene) watch(duration time.Duration) {
	s.Samples[0].Value = 70
	s.decide()
	s.wait(duration)
}

// measured dates the sample, whose bucket is 30 s wide.
func (s *scene) measured(value float64, ago time.Duration) {
	at := s.now.Add(-ago)
	s.Samples[0] = decision.Sample{HasValue: true, Value: value, Time: at, Settled: at, Width: 30 * time.Second}
}

func TestPodsThatCarriedASample(t *testing.T) {
	t.Run("pods that have blipped since still count", func(t *testing.T) {
		s := newScene(fresh(0))
		s.watch(10 * time.Minute)
		s.Pods.Ready = 4
		s.watch(5 * time.Second)
		s.Pods.Ready, s.Pods.ReadySince = 10, []time.Time{s.now, s.now, s.now, s.now, s.now, s.now}
		s.measured(140, 90*time.Second)
		wantSteps(t, s.decide(), "AboveHighWatermark 14")
	})
	t.Run("pods that came since do not, and the step says so", func(t *testing.T) {
		s := newScene(fresh(0))
		s.Pods.Ready = 5
		s.watch(10 * time.Minute)
		s.Pods.Ready = 10
		s.measured(180, 90*time.Second)
		decided := s.decide()
		wantSteps(t, decided, "PodsAtSample 10")
		if message := decided.Steps[0].Message; !strings.Contains(message, "only 5 pods were ready") {
			t.Errorf("the message is %q", message)
		}
	})
	t.Run("nor do Pending ones that pass for ready", func(t *testing.T) {
		s := newScene(fresh(0))
		s.Pods.Starting = 5
		s.watch(10 * time.Minute)
		s.measured(180, 90*time.Second)
		wantSteps(t, s.decide(), "PodsAtSample 10")
	})
}

func TestRemovedPodsStayInAMeanForFiveMinutes(t *testing.T) {
	s := newScene(fresh(0))
	s.setReplicas(20)
	s.measured(22, 0)
	s.decide()
	s.setReplicas(10) // which carry 44 each, and are averaged with ten that still read 22
	s.decide()

	s.wait(3 * time.Minute)
	s.measured(34, time.Minute)
	wantSteps(t, s.decide(), "ValueUnsettled 10")

	s.wait(4 * time.Minute)
	s.measured(44, time.Minute)
	wantSteps(t, s.decide(), "BelowLowWatermark 8")
}
