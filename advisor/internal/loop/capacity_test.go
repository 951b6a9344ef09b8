package loop

import (
	"fmt"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestWishes(t *testing.T) {
	const metrics = "metrics: [{type: External, external: {metricName: load, lowWatermark: 50, highWatermark: 100}}]"
	const sales = `schedules: [{name: past, from: "2026-11-26T00:00:00Z", until: "2026-11-30T00:00:00Z", maxReplicas: 90},
		{name: next, from: "2027-11-26T00:00:00Z", until: "2027-11-30T00:00:00Z", maxReplicas: 80}]`
	check := func(wish nodecount.Wish, want string) {
		t.Helper()
		if got := fmt.Sprintf("%s: %d, dry %d, max %d", wish.Source, wish.Recommended, wish.DryRun, wish.Max); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	// The target's watch stays at two replicas throughout.
	decide := func(spec, policy string) (*rig, *autoscalers.WPA, nodecount.Wish) {
		r, changes := newRigWith(t, spec, policy, ""), 0
		r.demandChanged = func() { changes++ }
		r.reading = provider.Reading{Sample: &provider.Sample{Value: 900, Timestamp: r.clock.Now()}}
		for range 2 {
			if _, err := r.reconcile(t.Context(), web); err != nil || changes != 1 {
				t.Fatalf("%d changes of demand, want 1: %v", changes, err)
			}
		}
		wpa, _ := r.view.WPAs.Get(web.Namespace, web.Name)
		target, _ := r.workloads.Get(wpa.Target())
		return r, wpa, r.wpaWish(wpa, target, r.clock.Now())
	}
	_, _, applied := decide(metrics, sales)
	check(applied, "WatermarkPodAutoscaler shop/web: 9, dry 0, max 80")
	r, wpa, dry := decide("dryRun: true, "+metrics, "")
	check(dry, "WatermarkPodAutoscaler shop/web: 2, dry 9, max 0")

	target := autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: web.Name}
	policy, err := hpa.Compile(&autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: target, MaxReplicas: 20, Metrics: []autoscalingv2.MetricSpec{{
		Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: "load"},
			Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse("300"))},
		},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	stock := r.hpaWish(&autoscalers.HPA{ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name}, Target: wpa.Target(), Policy: policy})
	check(stock, "HorizontalPodAutoscaler shop/web: 3, dry 0, max 20")

	for _, order := range [][]nodecount.Wish{{dry, stock}, {stock, dry}} {
		all := wishes{}
		all.add(wpa.Target(), order[0])
		all.add(wpa.Target(), order[1])
		check(all[wpa.Target().Key()], "WatermarkPodAutoscaler shop/web: 3, dry 9, max 20")
	}
}
