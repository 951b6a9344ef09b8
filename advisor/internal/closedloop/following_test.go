package closedloop

import (
	"fmt"
	"testing"
	"time"
)

const (
	// stepAt is on the boundary of every rollup.
	stepAt        = 10 * minute
	refreshPeriod = 30 * second
	// caution is the most by which waiting for buckets to fill may delay a scale down.
	caution = 2 * minute
)

var rollups = []time.Duration{0, 10 * second, 30 * second, minute, 2 * minute, 5 * minute}

func fivefold(kind metricKind, by scaler) scenario {
	return scenario{Length: 30 * minute, Replicas: 3, Load: steady(300).then(stepAt, 1500), Metric: usualMetric(kind), Scaler: by}
}

// secondNewestShows returns when a scaler that is served the second-newest
// bucket would see the one that starts at a moment: at the first refresh after
// it is whole and some host has delivered a report for the following one.
func (w *world) secondNewestShows(bucket time.Duration) time.Duration {
	arrives := bucket + w.Metric.width() + flushPeriod + w.Metric.Lag
	if w.Metric.Kind == podMean { // whose few pods may all have just flushed
		arrives += reportInterval
	}
	shows := arrives + refreshPeriod
	for _, at := range w.refreshes() {
		if at >= arrives {
			shows = min(shows, at)
		}
	}
	if w.controller != nil {
		shows += syncPeriod
	}
	return shows
}

func TestFivefoldStepEndsAtFifteen(t *testing.T) {
	for _, kind := range []metricKind{countedRate, podMean} {
		for _, by := range []string{"WPA", "open WPA"} {
			simulate(t, fmt.Sprint(kind, "/", by), fivefold(kind, scalers[by]), growsTo(15))
		}
	}
}

func TestChurnNearTheEdgesCausesNoScale(t *testing.T) {
	for title, pods := range map[string]podBehaviour{
		"rollout":                  {Rollout: 3 * minute},
		"rollout with unavailable": {Rollout: 3 * minute, Unavailable: true},
		"crash loop":               {CrashLooping: 2},
	} {
		for _, kind := range []metricKind{countedRate, podMean} {
			for _, each := range []float64{52, 98} {
				s := balanced(8, scalers["open WPA"])
				s.Length, s.Load, s.Metric, s.Pods = 15*minute, steady(8*each), usualMetric(kind), pods
				if pods.Unavailable { // deleted pods would stay in the mean, at a load that was truly too high
					s.Metric.Fill = "null"
				}
				simulate(t, fmt.Sprint(title, "/", kind, "/", each), s, (*world).wantNoScale)
			}
		}
	}
}

func TestRealFallIsFollowed(t *testing.T) {
	for title, by := range scalers {
		for _, kind := range []metricKind{countedRate, podMean} {
			if kind == podMean && by.Kind != wpa && by.Open {
				continue // a Value target with no stabilization window swings on any late metric
			}
			s := balanced(10, by)
			s.Length, s.Load, s.Metric = 40*minute, s.Load.then(2*minute, 290), usualMetric(kind)
			s.Metric.Fill = "null" // so that deleted pods leave the mean at once
			simulate(t, fmt.Sprint(title, "/", kind), s, func(w *world) {
				const least, most = 3, 6 // which carry 97 and 48 each
				if got := w.replicas(); got < least || got > most {
					w.t.Errorf("want %d to %d replicas in the end; got %s", least, most, w.describeScales())
				}
			})
		}
	}
}

func TestCautionDelaysLittle(t *testing.T) {
	for _, rollup := range rollups {
		for title, c := range map[string]struct {
			by     string
			metric metric
			fallTo float64
		}{
			"WPA":                  {"WPA", metric{Kind: countedRate}, 300},
			"WPA, absolute":        {"WPA", metric{Kind: podMean}, 300},
			"WPA, filled":          {"WPA", metric{Kind: countedRate, DefaultZero: true}, 300},
			"HPA":                  {"open HPA", metric{Kind: countedRate}, 300},
			"KEDA, filled":         {"KEDA", metric{Kind: countedRate, DefaultZero: true}, 300},
			"HPA, filled, to zero": {"open HPA", metric{Kind: countedRate, DefaultZero: true}, 0},
			"stranger":             {"stranger", metric{Kind: countedRate}, 300},
		} {
			s := balanced(10, scalers[c.by])
			s.Length, s.Metric = stepAt+rollup+5*minute, c.metric
			s.Metric.Rollup, s.Metric.Lag = rollup, usualLag

			s.Load = steady(950).then(stepAt, 1200)
			simulate(t, fmt.Sprint("up/", title, "/rollup ", rollup), s, func(w *world) {
				w.wantFirstScaleIn(period{stepAt, w.secondNewestShows(stepAt) + second}, true)
			})
			s.Load = steady(950).then(stepAt, c.fallTo)
			simulate(t, fmt.Sprint("down/", title, "/rollup ", rollup), s, func(w *world) {
				w.wantFirstScaleIn(period{stepAt, w.secondNewestShows(stepAt) + caution + second}, false)
			})
		}
	}
}

// An HPA with a Value target multiplies the pods that are ready now by a mean
// from before they were, so it overshoots by more the longer a high value is
// served. The limits are its peaks when served the second-newest bucket.
func TestValueTargetOvershootsNoFurther(t *testing.T) {
	for _, c := range []struct {
		total float64
		lag   time.Duration
		limit int32
	}{{480, 0, 8}, {480, usualLag, 10}, {600, 0, 14}, {600, usualLag, 21}} {
		s := balanced(4, scalers["HPA"])
		s.Load, s.Metric = s.Load.then(2*minute, c.total), metric{Kind: podMean, Rollup: 30 * second, Lag: c.lag}
		simulate(t, fmt.Sprint(c.total, "/lag ", c.lag), s, func(w *world) {
			if peak := w.peak(); peak < need(c.total) || peak > c.limit {
				w.t.Errorf("want a peak of %d to %d; got %s", need(c.total), c.limit, w.describeScales())
			}
		})
	}
}
