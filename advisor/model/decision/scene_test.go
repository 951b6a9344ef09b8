package decision_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

var now = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func fresh(value float64) decision.Sample {
	return decision.Sample{HasValue: true, Value: value, Time: now}
}

func lastGood(value float64) decision.Sample {
	return decision.Sample{HasValue: true, Value: value, Time: now, Failure: "Datadog is down"}
}

var failed = decision.Sample{Failure: "Datadog is down"}

// scene is everything that Decide takes.
type scene struct {
	decision.Policy
	decision.Observation
	decision.History
	now time.Time
}

// newScene has 10 ready replicas of 1 to 100, a band of 50 to 100 for each
// sample, and a WPA's default pace.
func newScene(samples ...decision.Sample) *scene {
	s := &scene{now: now, Policy: decision.Policy{
		Min: 1, Max: 100, Modulo: 1, Tolerance: 0.1,
		Up:   decision.Pace{LimitPercent: 50, Window: time.Minute},
		Down: decision.Pace{LimitPercent: 20, Window: 5 * time.Minute},
	}}
	s.Samples = samples
	for i := range samples {
		s.Metrics = append(s.Metrics, decision.Metric{Name: fmt.Sprint("metric", i), Low: 50, High: 100})
	}
	s.setReplicas(10)
	return s
}

func (s *scene) setReplicas(count int32) {
	s.Replicas, s.StatusReplicas, s.Pods = count, count, decision.Pods{Counted: count, Ready: count}
}

func (s *scene) decide() decision.Decision {
	decided, history := decision.Decide(s.Policy, s.Observation, s.History, s.now)
	s.History = history
	return decided
}

// apply decides and scales. New pods are ready at once.
func (s *scene) apply() decision.Decision {
	decided := s.decide()
	if decided.Recommended != decided.Current {
		s.History = s.Scaled(decided.Recommended, s.now)
		s.setReplicas(decided.Recommended)
	}
	return decided
}

// wait moves the clock, and measures every sample anew.
func (s *scene) wait(duration time.Duration) {
	s.now = s.now.Add(duration)
	for i := range s.Samples {
		s.Samples[i].Time = s.now
	}
}

// wantSteps compares steps written as "AboveHighWatermark 23, ScaleUpLimit 15".
func wantSteps(t *testing.T, decided decision.Decision, want string) {
	t.Helper()
	var steps []string
	for _, step := range decided.Steps {
		steps = append(steps, fmt.Sprint(step.Reason, " ", step.To))
	}
	if got := strings.Join(steps, ", "); got != want {
		t.Errorf("steps are %q, want %q\n%+v", got, want, decided.Steps)
	}
}

type sceneCase struct {
	name    string
	samples []decision.Sample
	arrange func(*scene)
	want    string
}

func runScenes(t *testing.T, cases []sceneCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(c.samples...)
			if c.arrange != nil {
				c.arrange(s)
			}
			wantSteps(t, s.decide(), c.want)
		})
	}
}

func of(samples ...decision.Sample) []decision.Sample { return samples }
