package decision_test

import (
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// These are the decisions that differ on purpose from Datadog's controller.
func TestCorrections(t *testing.T) {
	runScenes(t, []sceneCase{
		{"a new WPA is in no window", of(fresh(120)), nil, "AboveHighWatermark 12"},
		{"a WPA that has never scaled keeps its up delay", of(fresh(120)),
			func(s *scene) { s.Up.Delay = time.Minute }, "AboveHighWatermark 12, UpscaleDelay 10"},
		{"and its down delay", of(fresh(40)),
			func(s *scene) { s.Down.Delay = time.Minute }, "BelowLowWatermark 8, DownscaleDelay 10"},
		{"a distrusted zero proposes the current count", of(fresh(0)),
			func(s *scene) { s.Pods.Ready = 9 }, "ZeroDistrusted 10"},
		{"a failing metric lets another scale up", of(failed, fresh(120)), nil, "AboveHighWatermark 12"},
		{"but not down", of(fresh(10), failed), nil, "MetricFailed 10"},
		{"max holds with no metric", of(failed), func(s *scene) { s.Max = 4 }, "MetricFailed 10, TooManyReplicas 4"},
		{"min holds with no ready pod", of(fresh(70)),
			func(s *scene) { s.Min, s.Pods.Ready = 12, 0 }, "TooFewReadyPods 10, TooFewReplicas 12"},
		{"10^12 scales up as far as allowed", of(fresh(1e12)), nil, "AboveHighWatermark 2147483647, ScaleUpLimit 15"},
		{"a tolerance of zero is zero", of(fresh(100.5)), func(s *scene) { s.Tolerance = 0 }, "AboveHighWatermark 11"},
		{"a sample from before the last scale is not answered again", of(fresh(200)), func(s *scene) {
			s.LastScale, s.Samples[0].Time = now.Add(-2*time.Minute), now.Add(-3*time.Minute)
		}, "SampleBeforeScale 10"},
		{"but a total is", of(fresh(1200)), func(s *scene) {
			s.Average, s.LastScale, s.Samples[0].Time = true, now.Add(-2*time.Minute), now.Add(-3*time.Minute)
		}, "AboveHighWatermark 12"},
		{"pods that became ready after a sample do not multiply it", of(fresh(150)), func(s *scene) {
			s.Samples[0].Time = now.Add(-time.Minute)
			s.Pods.ReadySince = []time.Time{now, now, now.Add(-time.Hour)}
		}, "AboveHighWatermark 12"},
		{"nor do they deepen a scale down", of(fresh(40)), func(s *scene) {
			s.Down.LimitPercent, s.Samples[0].Time = 90, now.Add(-time.Minute)
			s.Pods.ReadySince = []time.Time{now, now, now, now, now}
		}, "BelowLowWatermark 8"},
	})
}

func TestMissingIsNotZero(t *testing.T) {
	runScenes(t, []sceneCase{
		{"the last good value may raise", of(lastGood(120)), nil, "AboveHighWatermark 12"},
		{"it may not lower", of(lastGood(10)), nil, "MetricFailed 10"},
		{"nor converge downwards", of(lastGood(60)), func(s *scene) { s.Converge = decision.TowardsHigh }, "MetricFailed 10"},
		{"an awaited value holds a scale down", of(fresh(10), decision.Sample{}), nil, "MetricAwaited 10"},
		{"NaN is a failure", of(fresh(math.NaN())), nil, "MetricFailed 10"},
		{"so is infinity", of(fresh(math.Inf(-1))), nil, "MetricFailed 10"},
		{"no metrics at all", nil, nil, "NoMetrics 10"},
		{"a pod with no resource sample is kept", of(fresh(60)), func(s *scene) {
			s.Average, s.Down.LimitPercent, s.Metrics[0].Source = true, 90, decision.Resource
			s.Samples[0].SummedPods, s.Samples[0].UnsampledPods = 3, 7
		}, "BelowLowWatermark 8"},
		{"a resource zero is trusted", of(fresh(0)), func(s *scene) {
			s.Metrics[0].Source, s.Samples[0].SummedPods = decision.Resource, 10
		}, "BelowLowWatermark 1, ScaleDownLimit 8"},
	})
}

func TestArithmeticIsExact(t *testing.T) {
	runScenes(t, []sceneCase{

		{"ceil", of(fresh(0.9)), func(s *scene) {
			s.setReplicas(3)
			s.Up.LimitPercent, s.Metrics[0].Low, s.Metrics[0].High = 1000, 0.1, 0.3
		}, "AboveHighWatermark 9"},
		{"floor", of(fresh(0.03)), func(s *scene) {
			s.Down.LimitPercent, s.Metrics[0].Low = 90, 0.1
		}, "BelowLowWatermark 3"},
		{"the edge of the tolerance is inside", of(fresh(0.77)), func(s *scene) {
			s.Metrics[0].Low, s.Metrics[0].High = 0.1, 0.7
		}, "WithinWatermarks 10"},
		{"values under a thousandth keep their size", of(fresh(0.00024)), func(s *scene) {
			s.Metrics[0].Low, s.Metrics[0].High = 0.0001, 0.0002
		}, "AboveHighWatermark 12"},
	})
}

func TestRecommenderAdvice(t *testing.T) {
	advise := func(replicas, lower, upper int32, more func(*scene)) func(*scene) {
		return func(s *scene) {
			s.Metrics[0].Source = decision.Recommender
			s.Samples[0].Advice = decision.Advice{Replicas: replicas, Lower: lower, Upper: upper}
			if more != nil {
				more(s)
			}
		}
	}
	runScenes(t, []sceneCase{
		{"is rounded to the modulo", of(fresh(0)), advise(11, 11, 13, func(s *scene) { s.Modulo = 4 }), "RecommenderAdvice 12"},
		{"is limited", of(fresh(0)), advise(2, 1, 3, nil), "RecommenderAdvice 2, ScaleDownLimit 8"},
		{"waits for the delay from outside its bounds", of(fresh(0)),
			advise(12, 11, 13, func(s *scene) { s.Up.Delay = time.Minute }), "RecommenderAdvice 12, UpscaleDelay 10"},
		{"of zero is distrusted", of(fresh(0)), advise(0, 0, 0, nil), "ZeroDistrusted 10"},
		{"unless tolerated", of(fresh(0)),
			advise(0, 0, 0, func(s *scene) { s.TolerateZero, s.Down.LimitPercent, s.Min = true, 99, 2 }), "RecommenderAdvice 0, TooFewReplicas 2"},
		{"converges within its bounds", of(fresh(0)),
			advise(10, 9, 12, func(s *scene) { s.Converge = decision.TowardsHigh }), "Converging 9"},
		{"and not past them", of(fresh(0)),
			advise(10, 10, 12, func(s *scene) { s.Converge = decision.TowardsHigh }), "RecommenderAdvice 10"},
	})
}

func TestWindowsAndDelaysAskToBeRechecked(t *testing.T) {
	s := newScene(fresh(120))
	s.Up.Delay = 30 * time.Second
	if got := s.apply().Recheck; !got.Equal(now.Add(30 * time.Second)) {
		t.Errorf("recheck at %v, want the end of the delay", got)
	}
	s.wait(30 * time.Second)
	wantSteps(t, s.apply(), "AboveHighWatermark 12")
	s.wait(59 * time.Second)
	held := s.apply()
	wantSteps(t, held, "AboveHighWatermark 15, BackoffUpscale 12")
	if !held.Recheck.Equal(s.now.Add(time.Second)) {
		t.Errorf("recheck at %v, want the end of the window", held.Recheck)
	}
	s.wait(time.Second)
	wantSteps(t, s.apply(), "AboveHighWatermark 15")
}

func TestDelayOutlivesARestartButNotAFailure(t *testing.T) {
	for want, gap := range map[string]decision.Sample{"BelowLowWatermark 8": {}, "BelowLowWatermark 8, DownscaleDelay 10": failed} {
		s := newScene(gap)
		s.Down.Delay, s.BelowSince = time.Minute, now.Add(-time.Hour)
		s.decide()
		s.Samples[0] = fresh(40)
		wantSteps(t, s.decide(), want)
	}
}

func TestPendingPodStopsCountingWhenItsDelayEnds(t *testing.T) {
	states := []decision.PodState{{Phase: corev1.PodPending, ReadyChanged: now}}
	before := decision.CountPods(states, time.Minute, now.Add(59*time.Second))
	after := decision.CountPods(states, time.Minute, now.Add(time.Minute))
	if before.Ready != 1 || !before.Changes.Equal(now.Add(time.Minute)) || after.Ready != 0 {
		t.Errorf("before the delay ends: %+v; after: %+v", before, after)
	}
}

func TestPodsThatComeAndGoDoNotBlockAScaleDown(t *testing.T) {
	s := newScene(fresh(75))
	s.Down.LimitPercent = 99
	s.setReplicas(100)
	for ready := int32(100); ready >= 80; ready-- { // more falls than are remembered one by one
		s.wait(time.Second)
		s.Pods.Ready = ready
		s.decide()
	}
	s.Samples[0] = decision.Sample{HasValue: true, Value: 25, Time: s.now.Add(-4 * time.Second)}
	wantSteps(t, s.decide(), "BelowLowWatermark 42")
	s.Samples[0].Time = now
	wantSteps(t, s.decide(), "BelowLowWatermark 50")
}
