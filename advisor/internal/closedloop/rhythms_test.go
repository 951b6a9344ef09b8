package closedloop

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// simulateSource is simulate for a load that one source reports, in place of ten hosts.
func simulateSource(t *testing.T, title string, s scenario, source fakedatadog.Series, judge func(*world)) {
	direct(t, title, s, func(w *world) {
		source.Value = func(at time.Time) float64 { return w.Load.at(at.Sub(w.start)) }
		w.datadog.SetSeries(w.Metric.query(), source)
		w.runUntil(s.Length)
		judge(w)
	})
}

// followsBothWays requires a fall and a rise to be followed, with no scale the other way.
func followsBothWays(t *testing.T, title string, m metric, source fakedatadog.Series) {
	for _, by := range []string{"open WPA", "HPA"} {
		s := balanced(10, scalers[by])
		s.Length, s.Metric = 40*minute, m

		s.Load = steady(950).then(10*minute, 1500)
		simulateSource(t, title+"/rise/"+by, s, source, func(w *world) {
			w.wantNoScaleDownAfter(0)
			growsTo(15)(w)
		})
		s.Load = steady(950).then(10*minute, 300)
		simulateSource(t, title+"/fall/"+by, s, source, func(w *world) {
			if w.peak() > 10 || w.replicas() < 3 || w.replicas() > 6 {
				w.t.Errorf("want a fall to between 3 and 6; got %s", w.describeScales())
			}
		})
	}
}

func TestWindowHoldsFewReports(t *testing.T) {
	for _, c := range []struct{ interval, lag, maxAge time.Duration }{
		{minute, 4 * minute, 5 * minute},
		{minute, 8 * minute, 10 * minute},
		{2 * minute, 20 * second, 5 * minute},
		{3 * minute, 20 * second, 5 * minute},
		{5 * minute, 20 * second, 6 * minute},
		{10 * minute, 20 * second, 15 * minute},
	} {
		followsBothWays(t, fmt.Sprint(c), metric{Kind: gaugeTotal, MaxAge: c.maxAge},
			fakedatadog.Series{Type: fakedatadog.Gauge, Interval: c.interval, Lag: c.lag})
	}
}

func TestZerosAreFilledBetweenReports(t *testing.T) {
	for _, interval := range []time.Duration{10 * second, 15 * second, 45 * second, minute} {
		for _, rollup := range []time.Duration{0, 10 * second} {
			followsBothWays(t, fmt.Sprint(interval, "/rollup ", rollup), metric{Kind: gaugeTotal, Rollup: rollup, DefaultZero: true},
				fakedatadog.Series{Interval: interval, Flush: flushPeriod, Lag: 20 * second})
		}
	}
}

func TestLateMetricResumesAtTheEdgeOfItsWindow(t *testing.T) {
	for _, maxAge := range []time.Duration{10 * minute, 12 * minute} {
		for _, by := range []string{"open WPA", "HPA"} {
			s := balanced(10, scalers[by])
			s.Length, s.Metric = 35*minute, metric{Kind: countedRate, Rollup: minute, Lag: 7 * minute, MaxAge: maxAge, Gap: period{2 * minute, 14*minute + 40*second}}
			simulate(t, fmt.Sprint(maxAge, "/", by), s, (*world).wantNoScale)
		}
	}
}

func TestBacklogOfAPastLoadAddsNothing(t *testing.T) {
	for _, by := range []string{"open WPA", "open HPA"} {
		s := balanced(10, scalers[by])
		s.Length, s.Load, s.Metric.MaxAge = 40*minute, steady(1000).then(8*minute, 300), 15*minute
		s.Metric.Late = []lateness{{Hosts: 1, By: 10 * minute, During: period{5 * minute, 15 * minute}}}
		simulate(t, by, s, func(w *world) {
			for _, scaled := range w.scales() {
				if scaled.To > scaled.From {
					w.t.Fatalf("want no scale up; got %s", w.describeScales())
				}
			}
		})
	}
}

// Pods that fail their probes for overload still run, and so still report.
func TestMeanScalesUpWhileItsPodsFail(t *testing.T) {
	for title, c := range map[string]struct {
		failFirst int
		restart   time.Duration
	}{
		"at once":          {},
		"one after three":  {failFirst: 3},
		"across a restart": {restart: 2*minute + 30*second},
	} {
		s := scenario{Length: 20 * minute, Replicas: 4, Load: steady(380).then(2*minute, 900), Metric: usualMetric(podMean), Scaler: scalers["WPA"], Restart: c.restart}
		direct(t, title, s, func(w *world) {
			w.datadog.SetSeries(w.Metric.query(), fakedatadog.Agent(fakedatadog.Gauge, 0, usualLag, func(stamp time.Time) float64 {
				at, running := stamp.Sub(w.start), s.Replicas
				for _, scaled := range w.scales() {
					if scaled.At+s.Pods.pending() <= at {
						running = scaled.To
					}
				}
				return math.Floor(w.Load.at(at) / float64(running))
			}))
			w.runUntil(2 * minute)
			w.deployment.change(func(d *deployment) {
				for _, p := range d.live[:c.failFirst] {
					p.created = w.now + 5*second - s.Pods.pending()
				}
			})
			w.runUntil(2*minute + 3*second)
			w.deployment.change(func(d *deployment) { d.Pods.FailAbove = 200 })
			w.runUntil(s.Length)
			growsTo(9)(w)
		})
	}
}

// A job that runs each minute fills the start of every bucket, whose mean never changes.
func TestRhythmWithinABucketAddsNothing(t *testing.T) {
	for _, rollup := range []time.Duration{30 * second, minute} {
		for _, by := range []string{"WPA", "HPA", "KEDA"} {
			s := balanced(10, scalers[by])
			s.Length, s.Metric = 8*minute, metric{Kind: gaugeTotal, Rollup: rollup}
			direct(t, fmt.Sprint(rollup, "/", by), s, func(w *world) {
				w.datadog.SetSeries(w.Metric.query(), fakedatadog.Agent(fakedatadog.Gauge, 0, usualLag, func(stamp time.Time) float64 {
					if stamp.Sub(stamp.Truncate(rollup)) >= rollup*2/3 {
						return 0
					}
					return 1.5 * w.Load.at(0)
				}))
				w.runUntil(s.Length)
				w.wantNoScale()
			})
		}
	}
}
