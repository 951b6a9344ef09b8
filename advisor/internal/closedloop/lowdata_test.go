package closedloop

import (
	"fmt"
	"testing"
	"time"
)

// scalers are all that read a metric, with and without the limits that would soften a mistake.
var scalers = map[string]scaler{
	"WPA":      {Kind: wpa},
	"open WPA": {Kind: wpa, Open: true},
	"HPA":      {Kind: stockHPA},
	"open HPA": {Kind: stockHPA, Open: true},
	"KEDA":     {Kind: keda, Open: true},
	"stranger": {Kind: stranger, Open: true},
}

var (
	toZero     = scaler{Kind: wpa, Policy: "scaleToZero: {after: 5m}"}
	predictive = scaler{Kind: wpa, Open: true, Policy: "predictive: {mode: Apply, capacityPerReplica: 100, startup: 30s}"}
)

// balanced is a load that suits a count under every scaler: 95 a pod.
func balanced(replicas int32, by scaler) scenario {
	return scenario{Length: 20 * minute, Replicas: replicas, Load: steady(95 * float64(replicas)), Metric: usualMetric(countedRate), Scaler: by}
}

func TestFilledZerosAreNotIdleness(t *testing.T) {
	for title, m := range map[string]metric{
		"no rollup":  {Kind: countedRate, DefaultZero: true, Lag: usualLag},
		"rollup 30":  {Kind: countedRate, DefaultZero: true, Lag: 50 * second, Rollup: 30 * second},
		"rollup 60":  {Kind: bucketCount, DefaultZero: true, Lag: usualLag, Rollup: minute},
		"fill(zero)": {Kind: gaugeTotal, Fill: "zero", Lag: usualLag, Rollup: 10 * second},
	} {
		s := balanced(6, toZero)
		s.Metric = m
		simulate(t, title+"/busy", s, (*world).wantNoScale)

		idle := s
		idle.Load = s.Load.then(5*minute, 0).then(20*minute, 570)
		direct(t, title+"/idle", idle, func(w *world) {
			w.runUntil(15*minute + 30*second)
			w.wantReplicas(0)
			w.runUntil(32 * minute)
			w.wantReplicas(6)
		})

		for _, by := range []string{"HPA", "open HPA", "KEDA", "stranger"} {
			s.Scaler = scalers[by]
			simulate(t, title+"/"+by, s, (*world).wantNoScale)
		}
	}
}

func TestMetricResumesAfterAGap(t *testing.T) {
	for title, by := range scalers {
		for _, resumes := range []time.Duration{12 * minute, 12*minute + 10*second, 12*minute + 20*second} {
			s := balanced(10, by)
			s.Metric.Gap = period{5 * minute, resumes}
			simulate(t, fmt.Sprint(title, "/at ", resumes), s, (*world).wantNoScale)
		}
	}
}

func TestSlowMetricResumesAfterAGap(t *testing.T) {
	for title, m := range map[string]metric{
		"from a cloud": {Kind: countedRate, Rollup: minute, Lag: 7 * minute, MaxAge: 25 * minute, Gap: period{2 * minute, 12*minute + 40*second}},
		"rollup 60":    {Kind: countedRate, Rollup: minute, Gap: period{2 * minute, 12*minute + 20*second}},
		"rollup 300":   {Kind: countedRate, Rollup: 5 * minute, Lag: usualLag, Gap: period{5 * minute, 18 * minute}},
	} {
		for _, by := range []string{"open WPA", "open HPA", "stranger"} {
			s := balanced(10, scalers[by])
			s.Length, s.Metric = 30*minute, m
			simulate(t, title+"/"+by, s, (*world).wantNoScale)
		}
	}
}

func TestDeletedPodsLingerInAMean(t *testing.T) {
	// For five minutes after the scale down, the mean reads 38 where each pod has 51.
	s := balanced(12, scalers["open WPA"])
	s.Load, s.Metric = s.Load.then(2*minute, 306), usualMetric(podMean)
	simulate(t, "open WPA", s, func(w *world) { w.wantReplicas(6) })
}

func TestTrafficReturnsFromZero(t *testing.T) {
	for _, by := range []string{"WPA", "open WPA"} {
		for _, returns := range []time.Duration{10 * minute, 10*minute + 10*second, 10*minute + 20*second} {
			s := balanced(8, scalers[by])
			s.Load = steady(700).then(5*minute, 0).then(returns, 700)
			simulate(t, fmt.Sprint(by, "/at ", returns), s, (*world).wantNoScale)
		}
	}
}

func TestLateHosts(t *testing.T) {
	laterFrom := func(from time.Duration) lateness {
		return lateness{Hosts: 7, By: 20 * second, During: period{From: from}}
	}
	for when, late := range map[string][]lateness{
		"always":      {{Hosts: 7, By: 80 * second}},
		"for a while": {{Hosts: 7, By: 80 * second, During: period{5 * minute, 14 * minute}}},
		"ever later":  {{Hosts: 7, By: 80 * second}, laterFrom(4 * minute), laterFrom(8 * minute), laterFrom(12 * minute), laterFrom(16 * minute)},
	} {
		for title, by := range scalers {
			s := balanced(10, by)
			s.Metric.Late = late
			simulate(t, when+"/"+title, s, (*world).wantNoScale)
		}

		s := balanced(9, predictive)
		s.Metric.Late = late
		simulate(t, when+"/predictive", s, func(w *world) {
			if forecast := w.recommendation().Forecast; !forecast.InForce {
				w.t.Errorf("the forecast is not in force: %s", forecast.Message)
			}
			w.wantNoScale()
		})
	}
}

func TestIngestionStalls(t *testing.T) {
	for title, by := range scalers {
		s := balanced(10, by)
		s.Metric.Late = []lateness{{Hosts: 7, By: 40 * second}}
		s.Datadog.Stall = period{5*minute + 10*second, 9 * minute}
		simulate(t, title, s, (*world).wantNoScale)

		// The longer age keeps the last reply in use for the whole of the stall.
		s.Metric.Lag, s.Metric.MaxAge = 8*minute, 25*minute
		simulate(t, title+"/from a cloud", s, (*world).wantNoScale)
	}
}

func TestScaleInProtectionKeepsBusyPods(t *testing.T) {
	const jobs = "sum:" + jobsMetric + "{*} by {pod_name}.as_count().rollup(sum, 10)"
	for title, c := range map[string]struct {
		query string
		late  []lateness
	}{
		"plain":                   {query: jobs},
		"filled zeros":            {query: "default_zero(" + jobs + ")"},
		"filled zeros, some late": {query: jobs + ".fill(zero)", late: []lateness{{Hosts: 3, By: 80 * second}}},
	} {
		s := balanced(10, scaler{Kind: wpa, Open: true, Policy: fmt.Sprintf("scaleInProtection: {query: %q}", c.query)})
		s.Load, s.Metric.Late, s.Pods.Busy = s.Load.then(5*minute, 100), c.late, 6
		simulate(t, title, s, func(w *world) {
			w.wantReplicas(6)
			for _, p := range w.deployment.everyPod[:w.Pods.Busy] {
				if p.terminating {
					w.t.Errorf("the busy pod %s was deleted at %s", p.name(), p.deleted)
				}
			}
		})
	}
}

func TestWideRollupServesTheLastWholeBucket(t *testing.T) {
	for _, rollup := range []time.Duration{240 * second, 300 * second} {
		for _, by := range []string{"open WPA", "open HPA", "stranger"} {
			s := balanced(9, scalers[by])
			s.Metric = metric{Kind: bucketCount, Rollup: rollup, Lag: usualLag}
			simulate(t, fmt.Sprint(rollup, "/", by), s, func(w *world) {
				w.wantNoScale()
				w.wantValueThroughout(period{minute, w.Length})
			})
		}
	}
}

func TestMinuteRollupIsNeverStale(t *testing.T) {
	for _, lag := range []time.Duration{5 * second, 20 * second, 35 * second} {
		s := balanced(6, toZero)
		s.Load, s.Metric = s.Load.then(5*minute, 0), metric{Kind: bucketCount, Rollup: minute, Lag: lag}
		simulate(t, fmt.Sprint("lag ", lag), s, func(w *world) {
			w.wantValueThroughout(period{0, 5 * minute})
			w.wantValueThroughout(period{10 * minute, w.Length})
			w.wantReplicas(0)
		})
	}
}

func TestNegativeValueMovesNothing(t *testing.T) {
	for _, value := range []float64{-1, -0.3} {
		for _, kind := range []metricKind{gaugeTotal, podMean} {
			for title, by := range scalers {
				s := balanced(6, by)
				s.Load, s.Metric = s.Load.then(5*minute, value), usualMetric(kind)
				simulate(t, fmt.Sprint(value, "/", kind, "/", title), s, func(w *world) {
					w.wantNoScale()
					if by.Kind == keda || by.Kind == stranger {
						return
					}
					if advice := w.recommendation().Replicas; advice.Proposed != 6 || advice.Recommended != 6 {
						w.t.Errorf("the recommendation is %+v, want 6 throughout", advice)
					}
				})
			}
		}
	}
}

func TestHugeValueOnlyAdds(t *testing.T) {
	// The count overflows an int32 from 2e11, and the thousandths an int64 from 9e15.
	for _, value := range []float64{1e12, 1e16, 1e19, 1e30} {
		for _, kind := range []metricKind{gaugeTotal, podMean} {
			for _, by := range []string{"open WPA", "open HPA", "KEDA"} {
				s := balanced(6, scalers[by])
				s.Length, s.Load, s.Metric = 8*minute, s.Load.then(minute, value), usualMetric(kind)
				simulate(t, fmt.Sprint(value, "/", kind, "/", by), s, func(w *world) {
					w.wantNoScaleDownAfter(0)
					w.wantReplicas(maxReplicas)
				})
			}
		}
	}
}

func TestValueKeptAliveByShortQuotaOnlyAdds(t *testing.T) {
	// The first refresh finds a dip that is about to end, and the next is over five minutes away.
	for _, by := range []string{"WPA", "HPA", "KEDA", "stranger"} {
		s := balanced(12, scaler{Kind: scalers[by].Kind})
		s.Load, s.Datadog.HourlyLimit = steady(300).then(10*second, 1150), 8
		simulate(t, by, s, func(w *world) { w.wantNoScaleDownAfter(5 * minute) })
	}
}
