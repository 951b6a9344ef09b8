// Package settle tells which buckets of a series may still rise. It does no I/O
// and reads no clock.
//
// A bucket reads low until all its data has arrived, and nothing in a reply
// says when that is. So a reply gives two values:
//
//   - The estimate is the highest bucket since the newest complete one. Complete
//     means that data has not lately been seen to arrive that late. For a punctual
//     metric it is the second-newest bucket, or the newest once that shows
//     a rise. It may add replicas.
//   - The peak is the highest bucket since the newest settled one. Settled means
//     that it has had query.Settling to fill, in case hosts have only now become late. It
//     alone may remove replicas.
package settle

import (
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// patience is the longest that the estimate waits for a bucket's successor.
	// Beyond it, the newest bucket counts although it is open.
	patience = time.Minute
	// jitter forgives the unevenness of refreshes, so that a wait of four periods is not five.
	jitter = 2 * time.Second
)

// Reply is one series, with the question that it answers.
type Reply struct {
	Key store.Key
	// Reports are oldest first, and there is at least one.
	Reports []store.Report
	// Width is that of a bucket, or 0 where it is unknown.
	Width   time.Duration
	Asked   time.Time
	Partial query.Partial
	// WasAbsent is set if the metric had been confirmed to have no data.
	WasAbsent bool
}

// Choose returns the point to hold after a reply. held is the one before, if any.
func Choose(reply Reply, held *store.Point) store.Point {
	replied := series{reports: reply.Reports, width: reply.Width, from: reply.Asked.Add(-reply.Key.Window)}
	point := store.Point{Start: replied.reports[replied.newestClosed()].Start, Width: reply.Width, FirstSeen: reply.Asked, LastSeen: reply.Asked}
	known := replied
	if held != nil && !held.Start.After(reply.Asked) {
		switch held.Start.Compare(point.Start) {
		case 0:
			point.FirstSeen = held.FirstSeen
		case 1: // time never goes backwards, even when a reply lacks the latest data
			kept := *held
			kept.LastSeen = reply.Asked
			return kept
		}
		known = replied.withEarlier(held.Arrivals)
	}
	measured := follow(reply, known, held, &point)
	followOpen(reply, known, held, &point)
	s := known.sinceLongGap()
	at := s.mark(reply, &point, measured)

	bucket := func(index int) store.Bucket {
		found := store.Bucket{Value: s.reports[index].Value, Offset: s.reports[index].Start.Sub(point.Start), Carried: s.repeatedFor(index, held)}
		if index > at.complete { // Datadog stands in for a late host with its last report
			found.Carried = max(found.Carried, withHeadroom(at.lateness))
		}
		return found
	}
	estimate, peak := s.highest(at.complete, at.last), s.highest(at.settled, at.last)
	if newest := s.newest(); reply.showsRise(s.reports[newest], s.reports[estimate].Value, &point) {
		if estimate = newest; s.reports[newest].Value >= s.reports[peak].Value {
			peak = newest
		}
	}
	best := bucket(estimate)
	point.Value, point.Offset, point.Carried, point.Settled = best.Value, best.Offset, best.Carried, bucket(at.settled).Offset
	if peak != estimate {
		point.Peak = bucket(peak)
	}
	// In a filled series, the newest buckets are not even partial.
	point.Newest = bucket(max(min(s.newestBefore(point.Arrivals.Newest.Add(s.width)), at.last), estimate))

	switch {
	case !at.proven && point.Value >= point.Arrivals.Level:
		point.Trend = store.Restored
	case !at.proven:
		point.Trend = store.Unsettled
	default:
		if point.Arrivals.Level = point.Value; point.Value > 2*math.Abs(s.levelAt(at.settled)) {
			point.Trend = store.Rising
		}
	}
	return point
}

// marks divide a series by how far its buckets can be trusted. The peak is the
// highest from settled to last, and the estimate the highest from complete to last.
type marks struct {
	settled, complete, last int
	// proven is false where no bucket has settled, and settled is merely the oldest.
	proven bool
	// lateness is what the estimate allows for.
	lateness time.Duration
}

func (s series) mark(reply Reply, point *store.Point, measured bool) (at marks) {
	reached := frontier(reply.Key, point).Add(jitter)
	settledAfter := func(lateness time.Duration) (int, bool) {
		return s.newestSettled(reached.Add(-max(marginOf(reply.Key), withHeadroom(lateness))))
	}
	at.settled, at.proven = settledAfter(point.Lateness)

	// Neither one host's backlog, nor buckets that have left the window, may add replicas for a load that has passed.
	if at.lateness = point.Lateness; !point.Arrivals.LateAgain {
		at.lateness = min(at.lateness, query.Settling)
	}
	firstReplied := s.countBefore(reply.Reports[0].Start)
	at.complete, _ = settledAfter(at.lateness)
	if measured {
		completeBy := reached.Add(-at.lateness)
		if reply.Key.FillAge > 0 { // back past the newest report, which may be partial, to the one before
			completeBy = completeBy.Add(-2 * s.longestZeros())
		}
		at.complete = max(at.complete, min(s.newestBefore(completeBy), s.secondNewest()))
	}
	at.complete = max(at.complete, firstReplied)
	at.last = max(s.newestCounted(reply.Key.Grouped, reached.Add(-query.Settling)), firstReplied)
	return at
}

// marginOf is 0 for a series that one pod reports: its next point shows that a
// bucket is complete. A filled 0 shows nothing.
func marginOf(key store.Key) time.Duration {
	if key.Grouped && key.FillAge == 0 {
		return 0
	}
	return query.Settling
}

// withHeadroom allows for a bucket that was seen to be short at one refresh
// having stayed so until the next.
func withHeadroom(lateness time.Duration) time.Duration {
	if lateness == 0 {
		return 0
	}
	return lateness + usualRefresh
}
