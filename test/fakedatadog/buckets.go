package fakedatadog

import (
	"math"
	"slices"
	"time"
)

// carryLimit is how long a gauge's last value stands in for those that are missing.
const carryLimit = int64(5 * time.Minute / time.Second)

// buckets maps a bucket's start, in epoch seconds, to its value: NaN for null.
type buckets map[int64]float64

// window is the buckets that a query asks for. Its times are epoch seconds on Datadog's clock.
type window struct {
	// first is a bucket's start: a reply has no leading partial bucket.
	first, last int64
	width       int64
	ingestion   ingestion
}

// reported is what has arrived from one source.
type reported struct {
	buckets buckets
	// carried has the empty buckets that a gauge's last value may fill.
	carried buckets
	// reach is the start of the newest bucket that is known from this source alone.
	reach int64
}

// read sorts the reports that have arrived into buckets.
func (s Series) read(q query, w window) reported {
	interval, method := int64(s.Interval.Seconds()), q.methodFor(s.Type)
	if interval == 0 {
		interval, method = w.width, "avg"
	}
	carries := s.Type == Gauge && q.interpolates
	start := w.first
	if carries {
		start -= roundUp(carryLimit, w.width)
	}

	result := reported{buckets: buckets{}, carried: buckets{}}
	var reports []float64
	var latest float64
	var latestAt, newest int64
	for ; start <= w.last; start += w.width {
		reports = reports[:0]
		due := false
		for at := roundUp(start, interval); at < start+w.width && at <= w.last && w.ingestion.has(s, at); at += interval {
			due = true
			if value := s.Value(w.ingestion.callerTime(at)); !math.IsNaN(value) {
				if s.Type == Count {
					value *= float64(interval)
				}
				reports, latest, latestAt = append(reports, value), value, at
			}
		}
		switch {
		case start < w.first:
		case len(reports) > 0:
			result.buckets[start], result.reach, newest = combine(method, reports), start, start
			if s.Type == Count && q.asRate {
				result.buckets[start] /= float64(w.width)
			}
			if s.Type == Gauge && q.weighted && q.aggregator == "sum" {
				result.buckets[start] *= float64(len(reports)) / float64(max(w.width/interval, 1))
			}
		case carries && start-latestAt <= carryLimit:
			result.carried[start] = latest
			if method == "sum" || method == "count" {
				result.carried[start] = combine(method, slices.Repeat([]float64{latest}, int(w.width/interval)))
			}
			if due {
				result.reach = start
			}
		}
	}

	if len(result.buckets) > 0 {
		switch s.Newest {
		case Complete:
		case Incomplete:
			result.buckets[newest] /= 2
		case Null:
			result.buckets[newest] = math.NaN()
		}
	}
	return result
}

// aggregate combines the sources of one group. A gauge is carried forward only
// as far as some source's report is due, so late data still looks late.
func aggregate(q query, w window, sources []Series) buckets {
	all := make([]reported, len(sources))
	var reach int64
	for i, source := range sources {
		all[i] = source.read(q, w)
		reach = max(reach, all[i].reach)
	}
	result := buckets{}
	var values []float64
	for start := w.first; start <= reach; start += w.width {
		values = values[:0]
		for _, source := range all {
			if value, found := source.buckets[start]; found {
				values = append(values, value)
			} else if value, found := source.carried[start]; found {
				values = append(values, value)
			}
		}
		if len(values) > 0 {
			result[start] = combine(q.aggregator, values)
		}
	}
	return result
}

// fillZeros puts 0 in every empty bucket: between reports, and where data has yet to arrive.
func (b buckets) fillZeros(w window) {
	for start := w.first; start <= w.last; start += w.width {
		if value, found := b[start]; !found || math.IsNaN(value) {
			b[start] = 0
		}
	}
}

const maxPoints = 1500

// bucketWidth returns the width in seconds for a window, given the one that the
// query asks for, if any.
func bucketWidth(window time.Duration, requested int64) int64 {
	const day = 24 * time.Hour
	if requested > 0 {
		return max(requested, roundUp(int64(window.Seconds())+1, maxPoints)/maxPoints)
	}
	for _, step := range []struct{ window, width time.Duration }{
		{time.Minute, time.Second},
		{5 * time.Minute, 2 * time.Second},
		{time.Hour, 20 * time.Second},
		{4 * time.Hour, time.Minute},
		{day, 5 * time.Minute},
		{2 * day, 10 * time.Minute},
		{7 * day, time.Hour},
	} {
		if window <= step.window {
			return int64(step.width.Seconds())
		}
	}
	return int64((4 * time.Hour).Seconds())
}

var methods = []string{"avg", "sum", "min", "max", "count"}

// combine reduces the values that are not NaN, by their mean unless the method
// says otherwise. With none it returns NaN.
func combine(method string, values []float64) float64 {
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return math.NaN()
	}
	var sum float64
	for _, value := range values {
		sum += value
	}
	switch method {
	case "sum":
		return sum
	case "min":
		return slices.Min(values)
	case "max":
		return slices.Max(values)
	case "count":
		return float64(len(values))
	default:
		return sum / float64(len(values))
	}
}

func roundUp(n, multiple int64) int64 {
	return (n + multiple - 1) / multiple * multiple
}
