package hpa

import (
	"math/rand/v2"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

func TestControllerAgreesWithDecideInEveryPass(t *testing.T) {
	skipped := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		rules := func() Rules {
			return Rules{Tolerance: 0.1, Window: time.Duration(random.IntN(4)*random.IntN(100)) * time.Second, Select: autoscalingv2.MaxChangePolicySelect,
				Rates: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 1 + random.Int32N(9), PeriodSeconds: 1 + random.Int32N(200)}}}
		}
		policy := Policy{Min: 1 + random.Int32N(4), Max: 5 + random.Int32N(20), Metrics: defaultMetrics, HasBehavior: seed%2 == 0, Up: rules(), Down: rules()}
		seen := Observation{Replicas: 1 + random.Int32N(30), Samples: make([]Sample, 1)}
		controller, history, now := NewController(policy, &seen), History{}, time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
		for range 100 {
			seen.Ready, seen.Samples[0] = seen.Replicas, Sample{Value: 160 * random.Float64()}
			if random.IntN(10) == 0 {
				seen.Samples[0].Failure = "no value"
			}
			got, passes := controller.Sync(now, random.IntN(12))
			for range passes {
				var want Decision
				want, history = Decide(policy, seen, history, now)
				if got.Recommended != want.Recommended || got.Reason != want.Steps[len(want.Steps)-1].Reason {
					t.Fatalf("seed %d at %s: got %+v, want %+v", seed, now, got, want)
				}
				history, seen.Replicas, now = history.Scaled(seen.Replicas, want.Recommended, now), want.Recommended, now.Add(SyncPeriod)
			}
			skipped += passes - 1
		}
	}
	if skipped == 0 {
		t.Error("no pass stood in for another")
	}
}
