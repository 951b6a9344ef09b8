package fakedatadog

import (
	"slices"
	"time"
)

// Series is what one source reports over time.
type Series struct {
	// Value gives the value at any time, or NaN where none was reported. It
	// must not call the Server.
	Value func(time.Time) float64
	// Type says how a query's modifiers treat the reports.
	Type Type
	// Tags, such as "host:a", sort series into the groups of a "by {host}"
	// query, and a filter chooses by them. The series of one group are combined by the query's aggregator.
	Tags []string
	// Interval is the time between reports, in whole seconds, which a rollup
	// then combines. If it is 0, each bucket holds the Value at its start,
	// whatever the rollup's method.
	Interval time.Duration
	// Flush, if set, is how often the source sends the reports whose Interval
	// has ended, and Phase shifts those moments from the epoch. Otherwise a
	// report is sent at its own timestamp.
	Flush, Phase time.Duration
	// Lag is how long a report takes from being sent to being visible.
	Lag time.Duration
	// Delays add to the Lag for a time.
	Delays []Delay
	// Newest is the state of the last visible bucket.
	Newest BucketState
}

// Type is a metric's type in Datadog.
type Type int

const (
	// Untyped reports are bucketed as they are, and summed by .as_count().
	Untyped Type = iota
	// Gauge reports are carried forward for five minutes, unless the query has
	// .fill(null) or .fill(zero).
	Gauge
	// Count reports hold the events of their Interval, and Value gives events a
	// second. .as_count() sums a bucket's, and .as_rate() divides that sum by the
	// whole width, so under both a partial bucket reads low.
	Count
)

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

// AddSeries adds to those of a query or a metric, so that tests can share it and keep apart by tags.
func (s *Server) AddSeries(match string, series ...Series) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.series[match] = slices.Concat(s.series[match], series)
}

// SetSeries replaces the series of a query, or of every query on a metric. An
// exact query takes precedence. With no series, the query has no data.
func (s *Server) SetSeries(match string, series ...Series) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.series[match] = series
}
