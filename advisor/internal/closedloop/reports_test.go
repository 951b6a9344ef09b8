package closedloop

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	hosts = 10
	// The Agent's pace, and the time from one host's flush to the next host's.
	reportInterval = 10 * second
	flushPeriod    = 15 * second
	flushSpacing   = flushPeriod / hosts

	jobsMetric = "web.jobs"
)

// report gives Datadog its sources. Call it again whenever there are more pods.
func (w *world) report() {
	var load, jobs []fakedatadog.Series
	for _, p := range w.deployment.everyPod {
		whileReady := func(value func(at time.Duration, serving int) float64) func(time.Duration) float64 {
			return func(at time.Duration) float64 {
				if serving := w.deployment.servingAt(at); slices.Contains(serving, p) {
					return value(at, len(serving))
				}
				return math.NaN()
			}
		}
		if w.Metric.Kind == podMean {
			load = append(load, w.agent(fakedatadog.Gauge, p.number, whileReady(func(at time.Duration, serving int) float64 {
				// To thousandths, or a last bit would ask for a replica more.
				return math.Floor(1000*w.Load.at(at)/float64(serving)) / 1000
			})))
		}
		done := w.agent(fakedatadog.Count, p.number, whileReady(func(time.Duration, int) float64 {
			if p.number < w.Pods.Busy {
				return 1
			}
			return 0
		}))
		done.Tags = []string{"pod_name:" + p.name()}
		jobs = append(jobs, done)
	}

	metricType := fakedatadog.Count
	if w.Metric.Kind == gaugeTotal {
		metricType = fakedatadog.Gauge
	}
	for host := 0; host < hosts && w.Metric.Kind != podMean; host++ {
		load = append(load, w.agent(metricType, host, func(at time.Duration) float64 { return w.Load.at(at) / hosts }))
	}
	w.datadog.SetSeries(metricName, load...)
	w.datadog.SetSeries(jobsMetric, jobs...)
	if w.Pods.Request > 0 {
		w.reportWorkload()
	}
}

// agent reports, for each interval, the value in its middle.
func (w *world) agent(metricType fakedatadog.Type, number int, value func(time.Duration) float64) fakedatadog.Series {
	// Neighbours in number are far apart in phase, so late hosts are spread among the others.
	phase := time.Duration(number*3%hosts) * flushSpacing
	source := fakedatadog.Agent(metricType, phase, w.Metric.Lag, func(stamp time.Time) float64 {
		at := stamp.Sub(w.start) + reportInterval/2
		if w.Metric.Gap.holds(at) {
			return math.NaN()
		}
		return value(at)
	})
	for _, late := range w.Metric.Late {
		if number%hosts < late.Hosts {
			source.Delays = append(source.Delays, fakedatadog.Delay{From: w.timeOrZero(late.During.From), Until: w.timeOrZero(late.During.Until), By: late.By})
		}
	}
	return source
}

func (w *world) timeOrZero(at time.Duration) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return w.start.Add(at)
}
