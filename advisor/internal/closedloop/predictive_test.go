package closedloop

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	day       = 24 * time.Hour
	noNumbers = "predictive: {mode: Apply}"
)

var (
	predictiveHPA = scaler{Kind: stockHPA, Policy: predictive.Policy}
	forecasters   = map[string]scaler{"WPA": predictive, "HPA": predictiveHPA}
)

// lately keeps history to so many days, as simulating its reports is most of a run's cost.
func lately(days int, s scenario) scenario {
	s.Metric.Gap = period{-30 * day, -time.Duration(days) * day}
	return s
}

func (w *world) forecast() *recommendationv1alpha1.Forecast { return w.recommendation().Forecast }

func (w *world) wantForecastInForce() {
	w.t.Helper()
	if forecast := w.forecast(); !forecast.InForce {
		w.t.Errorf("at %s the forecast is not in force: %s", w.now, forecast.Message)
	}
}

func (w *world) wantBetween(fewest, most int32) {
	w.t.Helper()
	if w.replicas() < fewest || w.replicas() > most {
		w.t.Errorf("want %d to %d replicas at %s; got %s", fewest, most, w.now, w.describeScales())
	}
}

func (w *world) wantFinding(code, words string) {
	w.t.Helper()
	found := w.recommendation().Findings
	if !slices.ContainsFunc(found, func(f recommendationv1alpha1.Finding) bool {
		return f.Code == code && strings.Contains(f.Message, words)
	}) {
		w.t.Errorf("want %s with %q; got %+v", code, words, found)
	}
}

func TestForecastIsReadyForTheLoadsReturn(t *testing.T) {
	for title, by := range forecasters {
		s := lately(2, balanced(9, by))
		s.Load = s.Load.then(5*minute, 43).then(6*minute+30*second, 855).then(10*minute, 43).then(20*minute, 855).then(55*minute, 250)
		direct(t, title, s, func(w *world) {
			w.runUntil(55 * minute)
			w.wantForecastInForce()
			if slices.ContainsFunc(w.scales(), func(s scale) bool { return s.To < 9 }) {
				w.t.Errorf("want 9 replicas through dips of 90 s and 10 minutes; got %s", w.describeScales())
			}
			w.runUntil(85 * minute)
			w.wantBetween(3, 4)
		})
	}
}

func TestCapacityTenTimesTooHigh(t *testing.T) {
	s := lately(2, balanced(10, predictive))
	s.Length, s.Scaler.Policy = 8*minute, "predictive: {mode: Apply, capacityPerReplica: 1000, startup: 30s}"
	simulate(t, "WPA", s, func(w *world) {
		w.wantNoScale()
		w.wantFinding("CapacityDoubted", "is 1000, over 4 times the high watermark, which is 100")
		if forecast := w.forecast(); forecast.OverloadedPercent != nil || forecast.ExpectedOverloadedPercent != nil {
			w.t.Errorf("want no figure of overload from that capacity; got %+v", forecast)
		}
	})
	s.Scaler.Kind, s.Scaler.Open = stockHPA, false
	simulate(t, "HPA", s, func(w *world) {
		w.wantNoScale()
		w.wantFinding("CapacityDoubted", "over 4 times the HPA's own target")
	})
}

func TestChangeOfUnit(t *testing.T) {
	for _, ago := range []time.Duration{5 * time.Hour, day} {
		s := balanced(9, predictive)
		s.Length, s.Load = 10*minute, nil
		for at := -8 * day; at < s.Length; at += 20 * minute {
			total := 830 + 25*math.Sin(at.Hours()*at.Hours())
			if at < -ago {
				total *= 1000
			}
			s.Load = append(s.Load, level{at, total})
		}
		simulate(t, ago.String(), lately(4, s), func(w *world) {
			if w.wantForecastInForce(); w.peak() > 10 || w.replicas() < 9 {
				w.t.Errorf("want 9 or 10 replicas; got %s", w.describeScales())
			}
		})
	}
}

func TestForecastsCarryOnAfterARestart(t *testing.T) {
	s := lately(2, balanced(9, predictive))
	s.Restart, s.Shares = 4*minute, true
	s.Load = s.Load.then(s.Restart, 1450)
	direct(t, "105 WPAs", s, func(w *world) {
		for i := range 104 {
			key := types.NamespacedName{Namespace: "warehouse", Name: fmt.Sprint("app", i)}
			w.datadog.SetSeries(key.Name, fakedatadog.Series{Value: func(at time.Time) float64 {
				if at.Before(w.start.Add(-time.Hour)) { // less to learn, for as many requests
					return math.NaN()
				}
				return 150
			}})
			w.cluster.put(deployments, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, UID: types.UID(key.Name)}})
			w.cluster.create(wpav1alpha1.Resource, wpav1alpha1.Kind, key, targetAndBounds(key.Name), "algorithm: average, dryRun: true, metrics: ["+external(key.Name, 1)+"]")
			w.cluster.create(policyv1alpha1.ScalingPolicyResource, "ScalingPolicy", key, predictive.Policy)
		}
		w.runUntil(s.Restart)
		w.wantForecastInForce()
		// No history at all is worse than any shortage of quota for it.
		w.datadog.SetRateLimit(1600, time.Hour)
		w.datadog.Fail(fakedatadog.Fault{Status: http.StatusForbidden, OnlyV2: true})
		for _, after := range []time.Duration{4 * minute, 14 * minute} {
			w.runUntil(s.Restart + after)
			if forecast := w.forecast(); !forecast.InForce || *forecast.Replicas != 15 || !strings.Contains(forecast.Message, "history") {
				w.t.Errorf("%s after the restart, want 15 replicas from a forecast that has no history; got %+v", after, forecast)
			}
		}
		w.wantReplicas(15)
	})
}

func TestForecastIsAheadOfADailyRamp(t *testing.T) {
	const starts, lasts = 8 * minute, 15 * minute
	for title, by := range forecasters {
		s := balanced(9, by)
		s.Length = starts + lasts + 3*minute
		for midnight := -7 * day; midnight <= 0; midnight += day {
			for since := 30 * second; since <= lasts; since += 30 * second {
				s.Load = append(s.Load, level{midnight + starts + since, 855 + 2000*float64(since)/float64(lasts)})
			}
			s.Load = append(s.Load, level{midnight + 2*time.Hour, 855})
		}
		simulate(t, title, s, func(w *world) {
			for at := starts; at < s.Length; at += second {
				if ready := len(w.deployment.servingAt(at)); int32(ready) < need(s.Load.at(at)) {
					w.t.Fatalf("at %s, %d pods are ready for a load of %.0f; scales: %s", at, ready, s.Load.at(at), w.describeScales())
				}
			}
			w.wantBetween(29, 34)
		})
	}
}

func TestAnotherMetricScalesWhileDatadogIsDown(t *testing.T) {
	s := lately(2, balanced(6, predictive))
	s.Scaler.AlsoCPU, s.Load, s.Datadog.Outage = true, s.Load.then(5*minute, 2850), period{3 * minute, time.Hour}
	direct(t, "WPA", s, func(w *world) {
		w.runUntil(3 * minute)
		w.wantForecastInForce()
		w.runUntil(9 * minute)
		w.wantReplicas(29)
	})

	s.Scaler, s.Pods.Request = scaler{Kind: stockHPA, OnCPU: true, Policy: noNumbers}, 1
	direct(t, "HPA", s, func(w *world) {
		w.runUntil(3 * minute)
		w.wantForecastInForce()
		w.runUntil(9 * minute)
		w.wantBetween(13, 15) // its own target is 2 cores
	})
}

func TestForecastOfCPUNeedsNoNumbersAndFollowsRequests(t *testing.T) {
	for _, kind := range []scalerKind{wpa, stockHPA} {
		s := lately(2, balanced(6, scaler{Kind: kind, Open: true, OnCPU: true, Policy: noNumbers}))
		s.Load, s.Pods = steady(850), podBehaviour{Pending: 40 * second, Request: 1, Rollout: 6 * minute, RolledOutRequest: 0.5}
		direct(t, string(kind), s, func(w *world) {
			wantBasis := func(capacity string) {
				w.t.Helper()
				f := w.forecast()
				if got, want := fmt.Sprintln(f.InForce, f.Metric, f.Capacity, f.CapacityFrom, f.StartupSeconds, f.StartupFrom), "true cpu "+capacity+" Request 40 Pods\n"; got != want {
					w.t.Errorf("at %s got %s, want %s: %s", w.now, got, want, f.Message)
				}
			}
			w.runUntil(5 * minute)
			wantBasis("1")
			w.wantReplicas(9)
			w.datadog.Fail(fakedatadog.Fault{Status: http.StatusForbidden, OnlyV2: true}) // so nothing can be learned again
			w.runUntil(16 * minute)
			wantBasis("500m")
			w.wantBetween(17, 21)
		})
	}
}

func TestOnlyThisClustersCPUIsForecast(t *testing.T) {
	s := lately(2, balanced(6, scaler{Kind: stockHPA, OnCPU: true, Policy: noNumbers}))
	s.Pods.Request = 1
	staging := func(w *world) fakedatadog.Series {
		other := w.cpuSource("staging", "witness-bb2cc")
		other.Value = fakedatadog.Constant(40e9)
		return other
	}
	for name, own := range map[string]string{"named": "prod", "unnamed": ""} {
		direct(t, name, s, func(w *world) {
			w.datadog.SetSeries(cpuMetric, w.cpuSource(own, witness), staging(w))
			w.runUntil(5 * minute)
			if forecast := w.forecast(); w.peak() > 7 || !forecast.InForce || forecast.Demand.String() != "5700m" {
				w.t.Errorf("got %s, and %+v", w.describeScales(), forecast)
			}
		})
	}
	direct(t, "unreported", s, func(w *world) {
		w.datadog.SetSeries(cpuMetric, staging(w))
		w.runUntil(3 * minute)
		if forecast := w.forecast(); w.peak() > 6 || forecast.InForce || !strings.Contains(forecast.Message, "(staging); check that Datadog's Agent runs here") {
			w.t.Errorf("got %s, and %+v", w.describeScales(), forecast)
		}
		w.datadog.AddSeries(cpuMetric, w.cpuSource("prod", witness))
		w.runUntil(15 * minute)
		if forecast := w.forecast(); w.peak() > 7 || !forecast.InForce {
			w.t.Errorf("once the Agent reports, got %s, and %+v", w.describeScales(), forecast)
		}
	})
}

func TestCapacityOfATotalIsMeasured(t *testing.T) {
	s := lately(2, balanced(9, scaler{Kind: stockHPA, Policy: noNumbers}))
	s.Length, s.Pods.Request = 3*minute, 2
	for at := -2 * day; at < -2*time.Hour; at += 2 * time.Hour {
		s.Load = s.Load.then(at, 700).then(at+time.Hour, 855)
	}
	simulate(t, "HPA", s, func(w *world) {
		if f := w.forecast(); !f.InForce || f.CapacityFrom != "CPUFit" || math.Abs(f.Capacity.AsApproximateFloat64()-200) > 1 {
			w.t.Errorf("want a capacity of 200 from CPUFit; got %+v", f)
		}
		w.wantFinding("TargetTooLow", `raise its averageValue to "180"`)
	})
}

func TestOverloadIsThatOfTheReadyPods(t *testing.T) {
	for title, by := range forecasters {
		for cause, change := range map[string]func(*scenario){
			"TooManyReplicas": func(s *scenario) { s.Replicas, s.Load = maxReplicas, steady(4500) },
			"PodsNotReady":    func(s *scenario) { s.Replicas, s.Pods.Pending = 8, time.Hour },
		} {
			s := lately(2, balanced(9, by))
			s.Length = 22 * minute
			change(&s)
			simulate(t, title+"/"+cause, s, func(w *world) {
				if f := w.forecast(); f.OverloadCause != cause || f.OverloadedPercent.Value() < 95 || f.ExpectedOverloadedPercent.Value() > 1 || *f.Replicas > int32(s.Load.at(0)/100)+2 {
					w.t.Errorf("want every minute overloaded for %s, and no more asked for; got %+v", cause, f)
				}
				w.wantFinding("OverBudget", cause)
			})
		}
	}
}

func TestFallbackOfAnHPAOutlastsARestart(t *testing.T) {
	s := balanced(6, scaler{Kind: stockHPA, Policy: "fallback: {after: 6m, replicas: 12}"})
	s.Restart, s.Datadog.Outage = 6*minute, period{2 * minute, 12 * minute}
	simulate(t, "HPA", s, func(w *world) {
		w.wantFirstScaleIn(period{8 * minute, 9*minute + 30*second}, true)
		if w.wantReplicas(6); w.peak() != 12 {
			w.t.Errorf("want 12 replicas during the outage; got %s", w.describeScales())
		}
	})
}
