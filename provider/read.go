package provider

import (
	"context"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/refresh"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Choice picks the one value that is served of a sample, or refuses it.
type Choice func(Sample) (Bucket, *Failure)

// Serve answers a request to the external metrics API, with the Value and
// Timestamp that are chosen. The error carries an API status.
func (p *Provider) Serve(ctx context.Context, metric Metric, choose Choice) (served Sample, err error) {
	get := p.getDelegated
	if !p.isDelegated(metric) {
		get = p.Get
		defer func(start time.Time) { p.telemetry.Served(err != nil, p.clock.Since(start)) }(p.clock.Now())
	}
	sample, err := get(ctx, metric)
	if err != nil {
		return Sample{}, err
	}
	chosen, failure := choose(sample)
	if failure != nil {
		return Sample{}, failure
	}
	return Sample{Value: chosen.Value, Timestamp: chosen.Timestamp}, nil
}

// Get returns a Datadog metric's sample: from memory, or else by a fetch that it waits
// for. The last good one is returned until it expires. The error is a *Failure.
func (p *Provider) Get(ctx context.Context, metric Metric) (Sample, error) {
	switch reading := p.get(ctx, metric, p.clock.Now()); {
	case reading.Sample != nil:
		return *reading.Sample, nil
	case reading.Failure != nil:
		return Sample{}, reading.Failure
	}
	return Sample{}, failf(ReasonNotReady, "a current value of %.350q has not arrived yet; ask again, and if this lasts, see Tidemark's log", metric.Name)
}

// Read returns what is in memory for a metric that has been given to Track.
func (p *Provider) Read(metric Metric) Reading {
	if p.isDelegated(metric) {
		return p.readDelegated(metric)
	}
	from, failure := p.resolve(metric)
	if failure != nil {
		return Reading{Query: from.shown, Waived: from.waived, Failure: failure}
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
		return GroupedReading{Failure: p.explainAge(from, result, newest, now)}
	}
	return GroupedReading{Samples: samples}
}

func (p *Provider) current(from source) Reading {
	return p.reading(from, p.results.Find(from.key).Result(), p.clock.Now())
}

func (p *Provider) reading(from source, result *store.Result, now time.Time) Reading {
	reading := Reading{Query: from.shown, MaxAge: from.maxAge, Waived: from.waived}
	if result == nil {
		return reading
	}
	if result.Point != nil {
		if sample, alive := p.sample(from, *result.Point, now); alive {
			if sample.Doubt == Overdue {
				sample.Shortage = p.describeSlowdown(result)
			}
			reading.Sample = &sample
		}
	}
	switch {
	case reading.Sample == nil && p.isAwaited(from, result, result.Point, now):
	case result.Fault.Failed():
		reading.Failure = p.explain(from, result.Fault)
	case reading.Sample == nil || from.isOutdated(*result.Point):
		reading.Failure = p.explainAge(from, result, *result.Point, now)
		// A point that is too old to be served may still add replicas, until the next refresh.
		if sample, _ := p.sample(from, *result.Point, now); reading.Sample == nil && from.isOutdated(*result.Point) {
			if sample.Expires = result.Due.Add(p.settings.GracePeriod); now.Before(sample.Expires) {
				reading.Outdated = &sample
			}
		}
	}
	return reading
}

// hasLapsed reports whether an inherited result should have been replaced by now.
func (p *Provider) hasLapsed(result *store.Result, now time.Time) bool {
	return result.Inherited && now.Sub(result.Due) > p.settings.Timeout+refresh.LeaderDelay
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
	bucket := func(b store.Bucket) Bucket { return Bucket{b.Value, point.Start.Add(b.Offset), b.Carried} }
	sample = Sample{
		Value: point.Value, Timestamp: point.Start.Add(point.Offset), Carried: point.Carried, Settled: point.Start.Add(point.Settled),
		Doubt: doubts[point.Trend], BucketWidth: point.Width, Skew: point.Skew,
	}
	if point.Newest.Offset > point.Offset {
		sample.Newer = bucket(point.Newest)
	}
	if point.Peak.Offset < point.Offset && point.Peak.Value > point.Value {
		sample.Higher = bucket(point.Peak)
	}

	sample.Expires = point.Start.Add(from.maxAge).Add(p.settings.GracePeriod)
	if !now.Before(sample.Expires) {
		sample.Doubt = Overdue
	}
	if !from.isOutdated(point) {
		sample.Expires = sample.Expires.Add(min(point.Slowdown, p.settings.MaxSlowdown))
	}
	alive = point.FirstSeen.Sub(point.Start) <= from.maxAge && now.Before(sample.Expires)
	return sample, alive
}

var doubts = map[store.Trend]Doubt{store.Rising: Rising, store.Restored: Restored, store.Unsettled: Unsettled}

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
	confirmed.LastSeen, confirmed.Arrivals = after.Point.LastSeen, after.Point.Arrivals
	return confirmed != *after.Point || s.isOutdated(*before.Point) != s.isOutdated(*after.Point)
}
