package report

import (
	"fmt"
	"testing"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

func TestConstraintsTellOfTheMoveThatComesNext(t *testing.T) {
	describe := func(d recommendationv1alpha1.Direction) string {
		return fmt.Sprintf("%d window=%t delay=%d asked=%t %s", d.Limit, d.NotBefore != nil, d.DelaySeconds, d.AskedSince != nil, d.HeldBy)
	}
	const up, down = "15 window=true delay=60 asked=false ", "8 window=true delay=0 asked=false "
	zeroAfter := func(r *Report) { r.Policy.ZeroAfter = time.Hour }
	for _, c := range []struct {
		name     string
		replicas int32
		sample   decision.Sample
		arrange  func(*Report)
		up, down string
	}{
		{"a dry run", 10, sampleOf(75), func(r *Report) { r.Unapplied.Message = "not applied" }, up + "not applied", down + "not applied"},
		{"above the minimum", 10, sampleOf(75), zeroAfter, up, down},
		{"at the minimum", 1, sampleOf(75), zeroAfter, "2 window=true delay=60 asked=false ", "0 window=true delay=3600 asked=false "},
		{"idle", 10, sampleOf(0), zeroAfter, up, "0 window=true delay=3600 asked=true "},
		{"at zero", 0, sampleOf(0), func(r *Report) { zeroAfter(r); r.Policy.Up.LimitPercent = 0 }, "1 window=false delay=0 asked=false ", "0 window=true delay=0 asked=false "},
		{"before a fallback", 10, decision.Sample{Failure: "down"}, func(r *Report) { r.Policy.FallbackAfter, r.Policy.FallbackReplicas = time.Minute, 30 },
			up, down + "load fails; if a metric still fails at 2027-03-01T12:01:00Z, the fallback raises the count to 20"},
		{"a late forecast", 10, sampleOf(75), func(r *Report) {
			r.Policy.Average, r.Policy.Predictive = true, &decision.Predictive{Apply: true, Goal: forecast.Goal{Capacity: 100}}
		}, up, down + "the forecast has had no value since 2027-03-01T11:55:00Z"},
	} {
		r := reportOn(start, decision.History{}, c.sample)
		r.Policy.Up.LimitPercent, r.Policy.Up.Delay, r.Policy.Down.LimitPercent, r.Policy.Metrics[0].Source = 50, time.Minute, 20, decision.External
		c.arrange(r)
		r.Decision, r.History = decision.Decide(r.Policy, decision.Observation{
			Replicas: c.replicas, StatusReplicas: c.replicas, Pods: decision.Pods{Counted: c.replicas, Ready: c.replicas}, Samples: r.Samples,
			Outlook: &forecast.Outlook{State: forecast.Ready, Through: start.Add(-5 * time.Minute)},
		}, decision.History{LastScale: start, ScaledToZero: c.replicas == 0}, start)
		if got := r.constraints(); describe(got.ScaleUp) != c.up || describe(got.ScaleDown) != c.down {
			t.Errorf("%s: got %q and %q, want %q and %q", c.name, describe(got.ScaleUp), describe(got.ScaleDown), c.up, c.down)
		}
	}
}
