package hpa_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

func following(tolerance float64) *hpa.Policy {
	rules := hpa.Rules{Tolerance: tolerance}
	return &hpa.Policy{Min: 1, Max: 10_000, Up: rules, Down: rules, Metrics: []hpa.Metric{hpa.MetricFor("web")}}
}

func TestEveryRiseGetsThroughTheToleranceByTheLeastValue(t *testing.T) {
	for _, tolerance := range []float64{0, 0.05, 0.1, 0.3} {
		policy := following(tolerance)
		for pods := int32(1); pods <= 300; pods++ {
			asks := func(value int32) int32 {
				seen := hpa.Observation{Replicas: pods, StatusReplicas: pods, Ready: pods, Samples: []hpa.Sample{{Value: float64(value)}}}
				decided, _ := hpa.Decide(*policy, seen, hpa.History{}, time.Unix(0, 0))
				return decided.Proposed
			}
			for _, wanted := range []int32{pods + 1, pods + pods/10, pods + pods/10 + 1, 2 * pods} {
				if value := policy.Passing(wanted, pods); asks(value) < wanted || value > wanted && asks(value-1) >= wanted {
					t.Fatalf("with %d pods and a tolerance of %v, %d is served for %d, and asks for %d", pods, tolerance, value, wanted, asks(value))
				}
			}
		}
	}
}

func TestWhatAPolicyAsksOfAnHPA(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	type change func(*hpa.Policy, *hpa.Extension)
	forecasts := func(replicas int32, state forecast.State, age time.Duration) change {
		return func(_ *hpa.Policy, e *hpa.Extension) {
			e.Controls.Predictive = &decision.Predictive{Goal: forecast.Goal{Capacity: 100}, Apply: true}
			e.Demand, e.Sample = "load", decision.Sample{HasValue: true, Value: 500}
			e.Seen.Outlook = &forecast.Outlook{State: state, Through: now.Add(-age), Replicas: replicas}
		}
	}
	ready := func(replicas int32) change { return forecasts(replicas, forecast.Ready, 0) }
	learning := forecasts(9, forecast.Learning, 0)
	scheduled := func(replicas int32) change {
		schedule, err := decision.CompileSchedule(policyv1alpha1.Schedule{Name: "noon", Start: "0 12 * * *", Duration: &metav1.Duration{Duration: time.Hour}, MinReplicas: &replicas})
		if err != nil {
			t.Fatal(err)
		}
		return func(_ *hpa.Policy, e *hpa.Extension) { e.Controls.Schedules = []decision.ScheduledBounds{schedule} }
	}
	pods := func(count int32) change {
		return func(_ *hpa.Policy, e *hpa.Extension) { e.Seen.StatusReplicas = count }
	}
	var (
		advises     change = func(_ *hpa.Policy, e *hpa.Extension) { e.Controls.Predictive.Apply = false }
		loading     change = func(_ *hpa.Policy, e *hpa.Extension) { e.Loading = true }
		demandFails change = func(_ *hpa.Policy, e *hpa.Extension) { e.Sample = decision.Sample{Failure: "down"} }
		ownFails    change = func(_ *hpa.Policy, e *hpa.Extension) { e.Own = []decision.Sample{{HasValue: true}, {Failure: "down"}} }
		hasFallback change = func(_ *hpa.Policy, e *hpa.Extension) { e.Controls.FallbackReplicas = 30 }
		pausedUp    change = func(_ *hpa.Policy, e *hpa.Extension) { e.Controls.PauseUp = true }
		broken      change = func(_ *hpa.Policy, e *hpa.Extension) { e.Controls.Broken = true }
		hasNoOwn    change = func(p *hpa.Policy, _ *hpa.Extension) { p.Metrics = p.Metrics[:1] }
		unwatched   change = func(_ *hpa.Policy, e *hpa.Extension) { e.Unwatched = true }
		frozen      change = func(_ *hpa.Policy, e *hpa.Extension) {
			e.Seen.Holds = []decision.Hold{{Reason: decision.Frozen, DownOnly: true}}
		}
	)
	// The target has 20 replicas.
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"nothing":                         {nil, "NothingWanted: 0"},
		"a forecast":                      {[]change{ready(12)}, "Forecast: 12"},
		"a small rise":                    {[]change{ready(21)}, "Forecast PassesTolerance: 23"},
		"one that misses its budget":      {[]change{forecasts(12, forecast.MissingBudget, 0)}, "Forecast: 12"},
		"advice":                          {[]change{ready(30), advises}, "NothingWanted: 0"},
		"a schedule above the forecast":   {[]change{ready(12), scheduled(40)}, "Forecast Schedule: 40"},
		"a schedule below it":             {[]change{ready(12), scheduled(8)}, "Forecast: 12"},
		"no demand":                       {[]change{ready(12), demandFails}, "MetricFailed: 20"},
		"none for long":                   {[]change{forecasts(12, forecast.Ready, time.Hour), demandFails}, "ForecastAwaited: 12"},
		"a fallback for that":             {[]change{ready(12), demandFails, hasFallback}, "MetricFailed Fallback: 30"},
		"but not for advice":              {[]change{ready(12), demandFails, hasFallback, advises}, "NothingWanted: 0"},
		"a fallback for its own metric":   {[]change{ownFails, hasFallback}, "Fallback: 30"},
		"history on its way":              {[]change{learning, loading}, "ForecastAwaited: 20"},
		"too little history":              {[]change{learning}, "NothingWanted: 0"},
		"too little, and nothing else":    {[]change{learning, hasNoOwn}, "NoSafetyNet: 20"},
		"a pause of scale-up":             {[]change{ready(30), pausedUp}, "Forecast Paused: 20"},
		"a broken policy":                 {[]change{broken}, "Paused: 20"},
		"a freeze":                        {[]change{ready(12), frozen}, "Forecast Frozen: 20"},
		"growth in a freeze":              {[]change{ready(30), frozen}, "Forecast: 30"},
		"a freeze with pods to come":      {[]change{frozen, pods(15)}, "Frozen: 20"},
		"one that would give them up":     {[]change{frozen, pods(19)}, "Frozen CountKept: refused"},
		"a schedule that would":           {[]change{scheduled(20), pods(19)}, "Schedule CountKept: refused"},
		"a late forecast in a rollout":    {[]change{forecasts(12, forecast.Ready, 5*time.Minute), pods(21)}, "Forecast CountKept: refused"},
		"a fresh one":                     {[]change{ready(20), pods(21)}, "Forecast: 20"},
		"a freeze of unseen pods":         {[]change{frozen, unwatched}, "Frozen CountKept: refused"},
		"a forecast for them":             {[]change{ready(20), unwatched}, "Forecast: 20"},
		"advice, and nothing else":        {[]change{ready(12), advises, hasNoOwn}, "NoSafetyNet: 20"},
		"only a schedule":                 {[]change{ready(12), advises, scheduled(8), hasNoOwn}, "Schedule: 8"},
		"none for long, and over budget":  {[]change{forecasts(12, forecast.MissingBudget, time.Hour), demandFails}, "ForecastAwaited: 12"},
		"a freeze with a large surge":     {[]change{frozen, pods(25)}, "Frozen: 20"},
		"one that would follow the surge": {[]change{frozen, pods(21)}, "Frozen CountKept: refused"},
	} {
		policy, extension := following(0.1), hpa.Extension{Seen: decision.Observation{Replicas: 20, StatusReplicas: 20}}
		policy.Metrics = append(policy.Metrics, hpa.Metric{Type: autoscalingv2.ResourceMetricSourceType, Name: "cpu"})
		for _, change := range c.changes {
			change(policy, &extension)
		}
		request, _ := policy.Request(extension, decision.History{}, now)
		var reasons []string
		for _, step := range request.Steps {
			reasons = append(reasons, string(step.Reason))
		}
		value := fmt.Sprint(request.Value)
		if request.Refusal != "" {
			value = "refused"
		}
		if got := strings.Join(reasons, " ") + ": " + value; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// The controller asks for the pods that exist while a value is within its tolerance, and a rollout keeps those apart from the count.
func TestAHeldCountStaysThroughARollout(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	late := hpa.Extension{
		Controls: decision.Controls{Predictive: &decision.Predictive{Goal: forecast.Goal{Capacity: 100}, Apply: true}},
		Demand:   "load", Sample: decision.Sample{HasValue: true, Value: 500},
		Seen: decision.Observation{Outlook: &forecast.Outlook{State: forecast.Ready, Through: now.Add(-5 * time.Minute), Replicas: 12}},
	}
	paused := hpa.Extension{Controls: decision.Controls{PauseDown: true}}
	unwatched := hpa.Extension{Controls: paused.Controls, Unwatched: true}
	for name, extension := range map[string]hpa.Extension{"a late forecast": late, "a pause": paused, "a pause of unseen pods": unwatched} {
		for surge := int32(-6); surge <= 6; surge++ {
			policy, replicas := following(0.1), int32(20)
			for range 10 {
				if extension.Seen.Replicas, extension.Seen.StatusReplicas = replicas, replicas+surge; extension.Unwatched {
					extension.Seen.StatusReplicas = replicas
				}
				request, _ := policy.Request(extension, decision.History{}, now)
				seen := hpa.Observation{Replicas: replicas, StatusReplicas: replicas + surge, Samples: []hpa.Sample{{Value: float64(request.Value), Failure: request.Refusal}}}
				decided, _ := hpa.Decide(*policy, seen, hpa.History{}, now)
				replicas = decided.Proposed
			}
			if replicas != 20 {
				t.Errorf("%s, with a surge of %d: 20 replicas became %d", name, surge, replicas)
			}
		}
	}
}
