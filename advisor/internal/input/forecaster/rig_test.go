package forecaster

import (
	"context"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const bucket = 30 * time.Second

var goal = forecast.Goal{Capacity: 100, Budget: 0.01, Startup: 3 * time.Minute}

// demandAt is a bucket's value: a daily wave with noise, in whole numbers so that means are exact.
func demandAt(start time.Time) float64 {
	n := start.Unix() / 30
	return math.Round(2000+1000*math.Sin(float64(n)*math.Pi/1440)) + float64(n*n%211)
}

func meanAt(minute time.Time) float64 { return (demandAt(minute) + demandAt(minute.Add(bucket))) / 2 }

// datadog has the history of demandAt for every metric, up to the last whole minute.
type datadog struct {
	mu       sync.Mutex
	requests []provider.HistoryRequest
	// delay passes between the start of a request and its answer, as in a wait for quota.
	delay   time.Duration
	failing map[string]bool
}

func (d *datadog) History(ctx context.Context, request provider.HistoryRequest) (provider.History, error) {
	d.mu.Lock()
	d.requests = append(d.requests, request)
	delay := d.delay
	history, now := provider.History{Until: request.Until}, time.Now().UTC()
	if history.Until.After(now) {
		history.Until = now.Truncate(time.Minute)
	}
	series := timeseries.Series{Start: request.From}
	for at := request.From; at.Before(history.Until); at = at.Add(time.Minute) {
		series.Values = append(series.Values, meanAt(at))
	}
	for _, metric := range request.Metrics {
		answer := provider.MetricHistory{Query: metric.Name, Series: series, Step: bucket}
		if d.failing[metric.Name] {
			answer = provider.MetricHistory{Query: metric.Name, Failure: &provider.Failure{Message: "it is too heavy"}}
		}
		history.Metrics = append(history.Metrics, answer)
	}
	d.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
	return history, ctx.Err()
}

func (d *datadog) count() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.requests)
}

// replica runs in a synctest bubble, whose clock starts at a midnight.
type replica struct {
	*Forecasts
	notified sync.Map
}

func start(t *testing.T, source Source, board *sharedstate.Board) *replica {
	r := &replica{}
	r.Forecasts = New(source, board, clock.RealClock{}, func(wpa autoscaler.Ref) { r.notified.Store(wpa, true) })
	go r.Run(t.Context())
	return r
}

func subjectOf(name string) Subject {
	return Subject{Autoscaler: autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: "shop", Name: name}, Goal: goal, Query: name}
}

// read does what a reconciliation does: it passes on the second-newest bucket.
func (r *replica) read(subjects ...Subject) {
	newest := time.Now().Truncate(bucket).Add(-bucket)
	for _, subject := range subjects {
		r.Follow(subject, Origin{Metric: provider.Metric{Name: subject.Query}}, &Sample{Value: demandAt(newest), Start: newest, Width: bucket})
	}
}

// live reads three times in each bucket.
func live(span time.Duration, subject Subject, replicas ...*replica) {
	for range 3 * span / bucket {
		time.Sleep(bucket / 3)
		synctest.Wait()
		for _, r := range replicas {
			r.read(subject)
		}
	}
}

// directly teaches a model the minutes from one time through another.
func directly(from, through time.Time) forecast.Outlook {
	model := forecast.New(goal, time.Minute)
	for at := from.UTC(); !at.After(through); at = at.Add(time.Minute) {
		model.Observe(at, meanAt(at))
	}
	return model.Outlook()
}

func lastMinute() time.Time { return time.Now().Truncate(time.Minute).Add(-time.Minute) }
