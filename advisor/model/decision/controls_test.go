package decision_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// addSchedule adds one that lasts an hour, from an offset to now. A bound of 0 is left alone.
func (s *scene) addSchedule(offset time.Duration, minimum, maximum int32) {
	compiled, err := decision.CompileSchedule(policyv1alpha1.Schedule{
		Name: "sale", From: &metav1.Time{Time: now.Add(offset)}, Until: &metav1.Time{Time: now.Add(offset + time.Hour)},
		MinReplicas: &minimum, MaxReplicas: &maximum,
	})
	if err != nil {
		panic(err)
	}
	s.Schedules = append(s.Schedules, compiled)
}

const ended = -2 * time.Hour

func TestHoldsBeatEverything(t *testing.T) {
	freeze := decision.Hold{Reason: decision.Frozen, DownOnly: true, Until: now.Add(time.Hour)}
	runScenes(t, []sceneCase{
		{"pause up", of(fresh(120)), func(s *scene) { s.PauseUp = true }, "AboveHighWatermark 12, Paused 10"},
		{"pause up allows down", of(fresh(40)), func(s *scene) { s.PauseUp = true }, "BelowLowWatermark 8"},
		{"pause down allows up", of(fresh(120)), func(s *scene) { s.PauseDown = true }, "AboveHighWatermark 12"},
		{"pause beats max", of(fresh(70)), func(s *scene) { s.PauseDown, s.Max = true, 5 }, "WithinWatermarks 10, TooManyReplicas 5, Paused 10"},
		{"pause beats min", of(fresh(70)), func(s *scene) { s.PauseUp, s.Min = true, 12 }, "WithinWatermarks 10, TooFewReplicas 12, Paused 10"},
		{"pause beats the fallback", of(failed), func(s *scene) { s.PauseUp, s.FallbackReplicas = true, 20 }, "MetricFailed 10, Fallback 20, Paused 10"},
		{"a freeze beats max", of(fresh(70)), func(s *scene) { s.Holds, s.Max = []decision.Hold{freeze}, 5 }, "WithinWatermarks 10, TooManyReplicas 5, Frozen 10"},
		{"a broken policy beats max", of(fresh(70)), func(s *scene) { s.Broken, s.Max = true, 5 }, "WithinWatermarks 10, TooManyReplicas 5, Paused 10"},
		{"a freeze allows up", of(fresh(120)), func(s *scene) { s.Holds = []decision.Hold{freeze} }, "AboveHighWatermark 12"},
		{"a freeze expires", of(fresh(40)), func(s *scene) {
			s.Holds = []decision.Hold{freeze}
			s.wait(time.Hour)
		}, "BelowLowWatermark 8"},
		{"a block beats min", of(fresh(70)), func(s *scene) {
			s.Holds, s.Min = []decision.Hold{{Reason: decision.DatadogMonitorNotOK}}, 12
		}, "WithinWatermarks 10, TooFewReplicas 12, DatadogMonitorNotOK 10"},
	})
}

func TestFallback(t *testing.T) {
	due := func(replicas int32) func(*scene) {
		return func(s *scene) {
			s.FallbackAfter, s.FallbackReplicas, s.FailingSince = 5*time.Minute, replicas, now.Add(-5*time.Minute)
		}
	}
	runScenes(t, []sceneCase{
		{"is a floor at once", of(failed), due(20), "MetricFailed 10, Fallback 20"},
		{"never lowers", of(failed), due(4), "MetricFailed 10"},
		{"never exceeds max", of(failed), due(500), "MetricFailed 10, Fallback 100"},
		{"yields to a metric that wants more", of(failed, fresh(140)), due(12), "AboveHighWatermark 14"},
		{"ends with the failure", of(fresh(70)), due(20), "WithinWatermarks 10"},
		{"leaves a person's zero", of(failed), func(s *scene) { due(20)(s); s.setReplicas(0) }, "ScalingDisabled 0"},
	})

	s := newScene(failed)
	s.FallbackAfter, s.FallbackReplicas = 5*time.Minute, 20
	early := s.apply()
	wantSteps(t, early, "MetricFailed 10")
	s.now = early.Recheck
	wantSteps(t, s.apply(), "MetricFailed 10, Fallback 20")
}

func TestSchedules(t *testing.T) {
	runScenes(t, []sceneCase{
		{"a minimum applies at once, window or not", of(fresh(70)), func(s *scene) {
			s.addSchedule(0, 40, 0)
			s.LastScale = now
		}, "WithinWatermarks 10, TooFewReplicas 40, BackoffUpscale 10, Schedule 40"},
		{"and raises a lower maximum", of(fresh(70)), func(s *scene) { s.addSchedule(0, 140, 0) }, "WithinWatermarks 10, TooFewReplicas 140, Schedule 140"},
		{"a maximum makes room", of(fresh(140)), func(s *scene) { s.Max = 10; s.addSchedule(0, 0, 30) }, "AboveHighWatermark 14"},
		{"not before it starts", of(fresh(140)), func(s *scene) { s.Max = 10; s.addSchedule(time.Second, 0, 30) }, "AboveHighWatermark 14, TooManyReplicas 10"},
		{"of overlapping ones, the highest bounds hold", of(fresh(150)), func(s *scene) {
			s.addSchedule(0, 2, 13)
			s.addSchedule(-time.Minute, 3, 11)
		}, "AboveHighWatermark 15, TooManyReplicas 13"},
		{"a lower minimum allows fewer", of(fresh(40)), func(s *scene) { s.Min = 10; s.addSchedule(0, 2, 0) }, "BelowLowWatermark 8"},
		{"a lower maximum is reached in steps", of(fresh(70)), func(s *scene) { s.addSchedule(0, 0, 3) }, "WithinWatermarks 10, Schedule 3, ScaleDownLimit 8"},
		{"so is the WPA's when a schedule ends", of(fresh(70)), func(s *scene) { s.Max = 3; s.addSchedule(ended, 0, 30) }, "WithinWatermarks 10, Schedule 3, ScaleDownLimit 8"},
		{"within the window", of(fresh(70)), func(s *scene) {
			s.addSchedule(0, 0, 9)
			s.LastScale = now.Add(-time.Minute)
		}, "WithinWatermarks 10, Schedule 9, BackoffDownscale 10"},
		{"not while above the band", of(fresh(120)), func(s *scene) { s.addSchedule(0, 0, 3) }, "AboveHighWatermark 12, TooManyReplicas 10, Schedule 10"},
		{"not without data", of(fresh(70), failed), func(s *scene) { s.addSchedule(0, 0, 3) }, "MetricFailed 10, Schedule 10"},
		{"not on the last good value", of(lastGood(70)), func(s *scene) { s.addSchedule(0, 0, 3) }, "MetricFailed 10, Schedule 10"},
		{"not without a ready pod", of(fresh(700)), func(s *scene) {
			s.addSchedule(0, 0, 3)
			s.Average, s.Pods.Ready = true, 0
		}, "TooFewReadyPods 10, Schedule 10"},
		{"what no schedule ever allowed goes at once", of(failed), func(s *scene) { s.Max = 3; s.addSchedule(ended, 0, 6) }, "MetricFailed 10, TooManyReplicas 3, TooManyReplicas 6"},
	})
}

func TestScaleToZeroAndBack(t *testing.T) {
	s := newScene(fresh(0), fresh(0))
	s.Min, s.ZeroAfter = 2, 15*time.Minute
	wantSteps(t, s.apply(), "ZeroDistrusted 10, ScaleToZero 10")

	s.wait(14 * time.Minute)
	s.Samples[1].Failure = "no data"
	wantSteps(t, s.apply(), "ZeroDistrusted 10")
	s.Samples[1].Failure = ""
	s.apply()
	s.wait(14 * time.Minute) // the failure started the count again
	wantSteps(t, s.apply(), "ZeroDistrusted 10, ScaleToZero 10")
	s.wait(time.Minute)
	wantSteps(t, s.apply(), "ZeroDistrusted 10, ScaleToZero 0")
	wantSteps(t, s.apply(), "ScaleToZero 0")

	s.Samples[1].Value = 0.001
	wantSteps(t, s.apply(), "WakeFromZero 2")

	s.decide()
	s.setReplicas(0) // by a person
	wantSteps(t, s.apply(), "ScalingDisabled 0")
}

func TestScaleToZero(t *testing.T) {
	idle := func(more func(*scene)) func(*scene) {
		return func(s *scene) { s.ZeroAfter, s.IdleSince = time.Minute, now.Add(-time.Hour); more(s) }
	}
	asleep := func(more func(*scene)) func(*scene) {
		return func(s *scene) { s.ZeroAfter, s.ScaledToZero = time.Minute, true; s.setReplicas(0); more(s) }
	}
	nothing := func(*scene) {}
	runScenes(t, []sceneCase{
		{"needs every metric", of(fresh(0), fresh(70)), idle(nothing), "ZeroDistrusted 10"},
		{"needs External metrics", of(fresh(0)), idle(func(s *scene) { s.Metrics[0].Source = decision.Resource }), "BelowLowWatermark 1, ScaleDownLimit 8"},
		{"needs ready pods, without which any throughput is 0", of(fresh(0)), idle(func(s *scene) { s.Pods.Ready = 0 }), "TooFewReadyPods 10"},
		{"a metric that needs pods wakes", of(decision.Sample{}), asleep(func(s *scene) { s.Metrics[0].Source = decision.Recommender }), "WakeFromZero 1"},
		{"waits for the window", of(fresh(0)), idle(func(s *scene) { s.LastScale = now }), "ZeroDistrusted 10, ScaleToZero 0, BackoffDownscale 10"},
		{"yields to a schedule's minimum", of(fresh(0)), idle(func(s *scene) { s.addSchedule(0, 1, 0) }), "ZeroDistrusted 10, Schedule 10"},
		{"yields to a busy pod", of(fresh(0)), idle(func(s *scene) { s.Min, s.Protection = 2, &decision.Protection{Floor: 1} }), "ZeroDistrusted 10, ScaleToZero 0, ScaleInProtection 2"},
		{"yields to a forbidden direction", of(fresh(0)), idle(func(s *scene) { s.Down.LimitPercent = 0 }), "ZeroDistrusted 10, ScaleDownLimit 10"},
		{"a failure wakes", of(failed), asleep(nothing), "WakeFromZero 1"},
		{"even with a last good zero", of(lastGood(0)), asleep(nothing), "WakeFromZero 1"},
		{"a restart does not", of(decision.Sample{}), asleep(nothing), "ScaleToZero 0"},
		{"a schedule wakes", of(fresh(0)), asleep(func(s *scene) { s.addSchedule(0, 5, 0) }), "WakeFromZero 5"},
		{"removing the policy wakes", of(fresh(0)), asleep(func(s *scene) { s.ZeroAfter = 0 }), "WakeFromZero 1"},
	})
}

func TestScaleInProtection(t *testing.T) {
	busy := func(floor, maximum int32) func(*scene) {
		return func(s *scene) { s.Protection, s.Max = &decision.Protection{Floor: floor}, maximum }
	}
	runScenes(t, []sceneCase{
		{"stops at the busy pods", of(fresh(40)), busy(9, 100), "BelowLowWatermark 8, ScaleInProtection 9"},
		{"allows idle ones to go", of(fresh(40)), busy(8, 100), "BelowLowWatermark 8"},
		{"never adds", of(fresh(40)), busy(13, 100), "BelowLowWatermark 8, ScaleInProtection 10"},
		{"yields to max", of(fresh(70)), busy(10, 5), "WithinWatermarks 10, TooManyReplicas 5, ScaleInProtection 10, TooManyReplicas 5"},
	})
}
