package provider

import (
	"context"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/schedule"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Get answers a request to the external metrics API: from memory, or else by a
// fetch that it waits for. The last good value is served until it expires. The
// error is a *Failure.
func (p *Provider) Get(ctx context.Context, metric Metric) (Sample, error) {
	start := p.clock.Now()
	reading := p.get(ctx, metric, start)
	p.telemetry.Served(reading.Sample == nil, p.clock.Since(start))
	switch {
	case reading.Sample != nil:
		return *reading.Sample, nil
	case reading.Failure != nil:
		return Sample{}, reading.Failure
	}
	return Sample{}, failf(ReasonNotReady, "a current value of %.350q has not arrived yet; ask again, and if this lasts, see Tidemark's log", metric.Name)
}

// Read returns what is in memory for a metric that has been given to Track.
func (p *Provider) Read(metric Metric) Reading {
	from, failure := p.resolve(metric)
	if failure != nil {
		return Reading{Query: from.shown, Failure: failure}
	}
	return p.current(from)
}

// ReadGrouped returns what is in memory for a query that has been given to Track.
func (p *Provider) ReadGrouped(grouped GroupedQuery) GroupedReading {
	from, failure := p.groupedSource(grouped)
	result := p.results.Find(from.key).Result()
	now := p.clock.Now()
	switch {
	case failure != nil || result == nil:
		return GroupedReading{Failure: failure}
	case result.Fault.Failed() && p.hasLapsed(result, now):
		return GroupedReading{}
	case result.Fault.Failed():
		return GroupedReading{Failure: p.explain(from, result.Fault)}
	}
	samples := make(map[string]Sample, len(result.Groups))
	var newest store.Point
	for group, point := range result.Groups {
		if sample, alive := p.sample(from, point, now); alive {
			samples[group] = sample
		}
		if point.Start.After(newest.Start) {
			newest = point
		}
	}
	if len(samples) == 0 && p.isAwaited(from, result, &newest, now) {
		return GroupedReading{}
	}
	if len(samples) == 0 {
		return GroupedReading{Failure: explainAge(from, newest, now)}
	}
	return GroupedReading{Samples: samples}
}

func (p *Provider) current(from source) Reading {
	return p.reading(from, p.results.Find(from.key).Result(), p.clock.Now())
}

func (p *Provider) reading(from source, result *store.Result, now time.Time) Reading {
	reading := Reading{Query: from.shown}
	if result == nil {
		return reading
	}
	if result.Point != nil {
		if sample, alive := p.sample(from, *result.Point, now); alive {
			reading.Sample = &sample
		}
	}
	switch {
	case reading.Sample == nil && p.isAwaited(from, result, result.Point, now):
	case result.Fault.Failed():
		reading.Failure = p.explain(from, result.Fault)
	case reading.Sample == nil || from.isOutdated(*result.Point):
		reading.Failure = explainAge(from, *result.Point, now)
	}
	return reading
}

// hasLapsed reports whether an inherited result should have been replaced by now.
func (p *Provider) hasLapsed(result *store.Result, now time.Time) bool {
	return result.Inherited && now.Sub(result.Due) > p.settings.Timeout+schedule.LeaderDelay
}

// isAwaited reports whether a result without a value says nothing of the metric,
// because nobody has been refreshing it. An old "no data" must not become KEDA's
// fallback value, nor an expired point a WPA's.
func (p *Provider) isAwaited(from source, result *store.Result, point *store.Point, now time.Time) bool {
	return p.hasLapsed(result, now) || result.Inherited && !result.Fault.Failed() && !from.isOutdated(*point)
}

// sample serves a point that was fresh when it arrived for long enough to
// bridge the wait for the next refresh, and one that was not, never.
func (p *Provider) sample(from source, point store.Point, now time.Time) (sample Sample, alive bool) {
	expires := point.Start.Add(from.maxAge).Add(p.settings.GracePeriod)
	if !from.isOutdated(point) {
		expires = expires.Add(point.Slowdown)
	}
	alive = point.FirstSeen.Sub(point.Start) <= from.maxAge && now.Before(expires)
	return Sample{Value: point.Value, Timestamp: point.Start, BucketWidth: point.Width, Expires: expires}, alive
}

// isOutdated reports whether the latest refresh found nothing recent enough.
func (s source) isOutdated(point store.Point) bool { return point.LastSeen.Sub(point.Start) > s.maxAge }

// noticesChange is false when a refresh only confirmed what was known.
func (s source) noticesChange(change store.Change) bool {
	before, after := change.Before, change.After
	switch {
	case before == nil || before.Fault != after.Fault || before.Inherited != after.Inherited || len(after.Groups) > 0:
		return true
	case before.Point == nil || after.Point == nil:
		return before.Point != after.Point
	}
	confirmed := *before.Point
	confirmed.LastSeen = after.Point.LastSeen
	return confirmed != *after.Point || s.isOutdated(*before.Point) != s.isOutdated(*after.Point)
}
