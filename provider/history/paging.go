// Package history reads a query's history in windows short enough that Datadog
// keeps its buckets as they are, and turns those into minutes.
package history

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// Datadog widens a stated rollup to keep within 1,500 points, both ends included.
	mostBuckets = 1499
	// Without one, it gives a point a minute up to this window.
	longestOpenWindow = 4 * time.Hour
	longestPage       = 24 * time.Hour
	// Finer averages are left to be widened to this, or a day of them could take 72 requests.
	finestAverage = 10 * time.Second
	// usualMargin spans two points of the sparsest usual source, which has one in five minutes.
	usualMargin = 10 * time.Minute
)

// Paging is how a query's history is cut up. Queries share a request only if
// theirs is the same, as the window decides the width of their buckets.
type Paging struct {
	// Page is the span that one request supplies, in whole minutes.
	Page time.Duration
	// Margin is asked for on either side and not used: buckets at the edge of a
	// window are cut short, and only a later point shows that one is complete.
	Margin time.Duration
	// Widened is set where the window decides the buckets. A short page is then
	// asked for in a whole window, so that they still divide a minute.
	Widened bool
}

// PagingOf returns the longest pages that keep a query's resolution.
func PagingOf(resolution query.Resolution) Paging {
	widened := resolution.Averaged && resolution.Finest < finestAverage
	if widened {
		resolution.Finest = finestAverage
	}
	window := longestOpenWindow
	if resolution.Finest > 0 {
		// The cap comes first, as eight digits of seconds would overflow.
		window = mostBuckets * min(resolution.Finest, longestPage)
	}
	if resolution.Open {
		window = min(window, longestOpenWindow)
	}
	margin := min(max(usualMargin, 2*resolution.Coarsest), window/8, 2*longestPage).Truncate(time.Minute)
	return Paging{Page: min(window-2*margin, longestPage).Truncate(10 * time.Minute), Margin: margin, Widened: widened}
}
