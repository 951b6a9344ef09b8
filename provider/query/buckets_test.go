package query

import (
	"testing"
	"time"
)

func TestAgeAndWindowFollowTheRollup(t *testing.T) {
	const minute = time.Minute
	for text, want := range map[string]struct {
		maxAge, window time.Duration
		filled         bool
	}{
		"avg:load{*}":                                                  {2 * minute, 0, false},
		"avg:load{*}.rollup(30)":                                       {2 * minute, 0, false},
		"sum:hits{*}.as_count().rollup(sum, 60)":                       {3 * minute, 10 * minute, false},
		"sum:hits{*}.as_count().rollup(sum, 300)":                      {15 * minute, 30 * minute, false},
		"sum:a{*}.rollup(sum, 30) / sum:b{*}.rollup(sum, 120)":         {6 * minute, 15 * minute, false},
		"default_zero(sum:load{*})":                                    {2 * minute, 0, true},
		"sum:load{*}.fill(zero)":                                       {2 * minute, 0, true},
		"sum:load{*}.fill(null)":                                       {2 * minute, 0, false},
		"sum:queue.default_zero{name:default}.rollup(max, 30).fill(0)": {2 * minute, 0, true},
		"sum:queue.default_zero{name:default}":                         {2 * minute, 0, false},
	} {
		buckets := Parse(text).Buckets()
		if maxAge, window := buckets.MaxAge(2*minute), buckets.DefaultWindow(); maxAge != want.maxAge || window != want.window || buckets.Filled != want.filled {
			t.Errorf("%s: got an age of %s, a window of %s and filled=%t; want %v", text, maxAge, window, buckets.Filled, want)
		}
	}
}

func TestWhatAPartialBucketShows(t *testing.T) {
	for text, want := range map[string]Partial{
		"sum:hits{a:b}.as_count()": LowerBound, "default_zero(sum:hits{*}.as_rate().rollup(sum, 30))": LowerBound, "sum:hits{*}.rollup(sum, 60)": LowerBound,
		"avg:load{*}.rollup(30)": Sample, "sum:queue{*}": Sample, "avg:hits{*}.as_rate()": Sample,
		"p95:latency{*}": Misleading, "sum:errors{*}.as_count() / sum:hits{*}.as_count()": Misleading, "100 - sum:idle{*}.as_rate()": Misleading,
		"sum:hits{*}.as_count() * -1": Misleading, "derivative(sum:queue{*})": Misleading,
	} {
		if got := Parse(text).Buckets().Partial; got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
