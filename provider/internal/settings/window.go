package settings

import (
	"cmp"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// WindowFor returns how far back to look for a query, given a DatadogMetric's
// maxAge and timeWindow, either of which may be 0.
func (s *Settings) WindowFor(buckets query.Buckets, maxAge, timeWindow time.Duration) time.Duration {
	window := cmp.Or(timeWindow, maxAge)
	if window < buckets.MaxAge(0) { // it would not always hold a closed bucket
		window = max(window, buckets.DefaultWindow())
	}
	return min(max(window, s.MaxAge, s.Window), s.MaxWindow).Round(time.Second)
}
