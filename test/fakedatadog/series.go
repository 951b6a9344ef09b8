package fakedatadog

import (
	"math"
	"slices"
	"time"
)

// Series is what one source reports over time.
type Series struct {
	// Value gives the value at any time, or NaN where none was reported. It
	// must not call the Server.
	Value func(time.Time) float64
	// Tags, such as "host:a", sort series into the groups of a "by {host}"
	// query. The series of one group are combined by the query's aggregator.
	Tags []string
	// Interval is the time between reports, in whole seconds, which a rollup
	// then combines. If it is 0, each bucket holds the Value at its start,
	// whatever the rollup's method.
	Interval time.Duration
	// Lag is how long a report takes to become visible.
	Lag time.Duration
	// Newest is the state of the last visible bucket.
	Newest BucketState
}

// BucketState says how much of a bucket's data has arrived.
type BucketState int

const (
	// Complete buckets have their true value.
	Complete BucketState = iota
	// Incomplete buckets have half their true value.
	Incomplete
	// Null buckets are listed with no value.
	Null
)

// Constant returns a Series.Value that never changes.
func Constant(value float64) func(time.Time) float64 {
	return func(time.Time) float64 { return value }
}

// Set gives a query, or every query on a metric, one value for all time. So the
// next request sees it whichever bucket the client picks.
func (s *Server) Set(match string, value float64) {
	s.SetSeries(match, Series{Value: Constant(value)})
}

// SetSeries replaces the series of a query, or of every query on a metric. An
// exact query takes precedence. With no series, the query has no data.
func (s *Server) SetSeries(match string, series ...Series) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.series[match] = series
}

// buckets maps a bucket's start, in epoch seconds, to its value: NaN for null.
type buckets map[int64]float64

// buckets returns those that start within the request's window and have data.
func (s Series) buckets(request Request, width int64, method string) buckets {
	last := min(request.To.Unix(), request.Time.Add(-s.Lag).Unix())
	interval := int64(s.Interval.Seconds())
	if interval == 0 {
		interval, method = width, "avg"
	}

	result := buckets{}
	var newest int64
	for start := roundUp(request.From.Unix(), width); start <= last; start += width {
		var reports []float64
		for at := roundUp(start, interval); at < start+width && at <= last; at += interval {
			reports = append(reports, s.Value(time.Unix(at, 0)))
		}
		if value := combine(method, reports); !math.IsNaN(value) {
			result[start], newest = value, start
		}
	}

	if len(result) > 0 {
		switch s.Newest {
		case Complete:
		case Incomplete:
			result[newest] /= 2
		case Null:
			result[newest] = math.NaN()
		}
	}
	return result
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
