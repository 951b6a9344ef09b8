package closedloop

import (
	"fmt"
	"slices"
	"testing"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func TestBlippingPodsStillScaleUp(t *testing.T) {
	for _, by := range []string{"WPA", "open WPA"} {
		simulate(t, by, scenario{
			Length: 20 * minute, Replicas: 4, Load: steady(360).then(5*minute, 900), Metric: usualMetric(podMean), Scaler: scalers[by], Pods: podBehaviour{Blips: true},
		}, growsTo(9))
	}
}

func TestTotalScalesUpWithNoPodReady(t *testing.T) {
	overwhelmed := func(by scaler) scenario {
		return scenario{
			Length: 15 * minute, Replicas: 4, Load: steady(380).then(2*minute, 900), Metric: usualMetric(countedRate), Scaler: by, Pods: podBehaviour{FailAbove: 200},
		}
	}
	simulate(t, "WPA", overwhelmed(scaler{Kind: wpa}), growsTo(9))
	simulate(t, "with a fallback", overwhelmed(scaler{Kind: wpa, Policy: "fallback: {after: 1m, replicas: 6}"}), growsTo(9))
	simulate(t, "predictive", overwhelmed(predictive), func(w *world) {
		if w.replicas() < 9 {
			w.t.Errorf("want at least 9 replicas; got %s", w.describeScales())
		}
	})
	simulate(t, "HPA", overwhelmed(scaler{Kind: stockHPA}), growsTo(9))
	simulate(t, "with a stated minimum", overwhelmed(scaler{Kind: wpa, Spec: "minAvailableReplicaPercentage: 50"}), func(w *world) {
		w.wantNoScale()
		if steps := w.recommendation().Steps; steps[len(steps)-1].Reason != "TooFewReadyPods" {
			w.t.Errorf("want TooFewReadyPods to decide; got %+v", steps)
		}
	})
}

func TestPendingPodsCarryNoLoad(t *testing.T) {
	for _, open := range []bool{false, true} {
		simulate(t, fmt.Sprint("open ", open), scenario{
			Length: 25 * minute, Replicas: 4, Load: steady(380).then(2*minute, 600), Metric: usualMetric(podMean),
			Scaler: scaler{Kind: wpa, Open: open, Spec: "readinessDelaySeconds: 600"}, Pods: podBehaviour{Pending: 7 * minute},
		}, growsTo(6))
	}
}

func TestSkewedClock(t *testing.T) {
	for _, skew := range []time.Duration{minute, 400 * second, -minute, -400 * second} {
		for _, by := range []string{"WPA", "open WPA"} {
			s := fivefold(podMean, scalers[by])
			s.Datadog.Skew = skew
			simulate(t, fmt.Sprint(skew, "/", by), s, func(w *world) {
				growsTo(15)(w)
				if found := w.recommendation().Findings; !slices.ContainsFunc(found, func(f recommendationv1alpha1.Finding) bool { return f.Code == "ClockSkew" }) {
					w.t.Errorf("want the skew reported; got %+v", found)
				}
				// Skew moves the buckets' boundaries, so the step may miss one.
				w.wantFirstScaleIn(period{stepAt, w.secondNewestShows(stepAt+w.Metric.width()) + second}, true)
			})
		}
	}
}
