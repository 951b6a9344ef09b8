package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// Datadog widens buckets to keep a series within 1,500 points, both ends included.
	mostBuckets = 1499
	// mostPoints of all series keep a reply under half of datadog.MaxReplyBytes.
	mostPoints  = 150_000
	longestPage = 24 * time.Hour
	// usualMargin spans two points of the sparsest usual source, which has one in five minutes.
	usualMargin = 10 * time.Minute
)

// paging is how a span is cut up, so that Datadog keeps a query's buckets as they are.
type paging struct {
	// page is the span that one request supplies, in whole minutes.
	page time.Duration
	// margin is asked for on either side and not used: buckets at the edge of a
	// window are cut short, and only a later point shows that one is complete.
	margin time.Duration
	// bucket is the width of the finest buckets.
	bucket time.Duration
}

// pagingOf returns the longest pages that keep a query's resolution.
func pagingOf(resolution query.Resolution) paging {
	// The cap comes first, as eight digits of seconds would overflow.
	bucket := min(cmp.Or(resolution.Finest, time.Minute), longestPage)
	if resolution.Open { // every request states an interval of a minute
		bucket = min(bucket, time.Minute)
	}
	window := mostBuckets * bucket
	margin := min(max(usualMargin, 2*resolution.Coarsest), window/8, 2*longestPage).Truncate(time.Minute)
	return paging{page: min(window-2*margin, longestPage).Truncate(10 * time.Minute), margin: margin, bucket: bucket}
}

// suits reports whether a query that has another paging can be read with this one.
func (p paging) suits(own paging) bool {
	return p.bucket <= own.bucket && p.margin >= own.margin
}

// points is the most that one series has in a request, for a span of history.
func (p paging) points(span time.Duration) int {
	return int((min(p.page, span)+2*p.margin)/p.bucket) + 1
}

// batch is terms that share their requests.
type batch struct {
	paging paging
	terms  []term
}

// pack fills batches, finest buckets first, since a coarser query can use their spare room.
func pack(terms []term, span time.Duration, batchSize int) (batches []batch) {
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a[0].paging.bucket, b[0].paging.bucket) })
	for _, t := range terms {
		at := slices.IndexFunc(batches, func(b batch) bool {
			return len(b.terms) < batchSize && b.paging.suits(t[0].paging) && (countSeries(b.terms)+len(t))*b.paging.points(span) <= mostPoints
		})
		if at < 0 {
			at, batches = len(batches), append(batches, batch{paging: t[0].paging})
		}
		batches[at].terms = append(batches[at].terms, t)
	}
	return batches
}

func countSeries(terms []term) (count int) {
	for _, t := range terms {
		count += len(t)
	}
	return count
}
