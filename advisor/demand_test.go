package advisor

import (
	"fmt"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/capacityprovider"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestWishes(t *testing.T) {
	const sales = `schedules: [{name: past, from: "2026-11-26T00:00:00Z", until: "2026-11-30T00:00:00Z", maxReplicas: 90},
		{name: next, from: "2027-11-26T00:00:00Z", until: "2027-11-30T00:00:00Z", maxReplicas: 80}]`
	for _, c := range []struct{ spec, policy, hpaTarget, want string }{
		{loadMetric, sales, "", "WatermarkPodAutoscaler shop/web: 9, dry 0, max 80"},
		{"dryRun: true, " + loadMetric, "", "", "WatermarkPodAutoscaler shop/web: 2, dry 9, max 0"},
		// Two autoscalers of one target make one wish, named for the one that asks for most.
		{"dryRun: true, " + loadMetric, "", "300", "WatermarkPodAutoscaler shop/web: 3, dry 9, max 9"},
		{"dryRun: true, metrics: [{type: External, external: {metricName: load, lowWatermark: 400, highWatermark: 500}}]", "", "300", "HorizontalPodAutoscaler shop/web: 3, dry 2, max 9"},
	} {
		// The target's watch stays at two replicas throughout.
		r := newRigWith(t, c.spec, c.policy, "", func(options *Options, _ *Dependencies) { options.placement = true })
		r.reading = provider.Reading{Sample: &provider.Sample{Value: 900, Timestamp: r.clock.Now()}}
		if c.hpaTarget != "" {
			r.addHPAWith(web.Name, deploymentNamed+web.Name, c.hpaTarget, "")
		}
		// Inputs that never run leave the WPA's decisions as the only cause of a change.
		idle, changes := input.New(input.Config{Kube: r.kube, Dynamic: r.deps.Dynamic, Provider: r.deps.Provider, Clock: r.clock}), 0
		(&capacityprovider.Demand{Inputs: idle, WPAs: r.WPAs}).OnChange(func() { changes++ })
		for range 2 {
			if _, err := r.WPAs.Reconcile(t.Context(), web); err != nil || changes != 1 {
				t.Fatalf("%d changes of demand, want 1: %v", changes, err)
			}
		}
		seen, err := r.demand.Observe()
		if err != nil || len(seen.Wishes) != 1 {
			t.Fatalf("got %+v, %v", seen.Wishes, err)
		}
		wish := seen.Wishes[0]
		if got := fmt.Sprintf("%s: %d, dry %d, max %d", wish.Source, wish.Recommended, wish.DryRun, wish.Max); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
