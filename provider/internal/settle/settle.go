// Package settle tells which buckets of a series may still rise. It does no I/O
// and reads no clock.
//
// A bucket reads low until all its data has arrived, and nothing in a reply
// says when that is. So a reply gives two values:
//
//   - The estimate is the highest bucket since the newest complete one. Complete
//     means that data has not lately been seen to arrive that late. For a punctual
//     metric it is the second-newest bucket. It may add replicas.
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
	// longClosed is when a lone bucket near the window's start is taken for settled.
	// A window that barely reaches a late metric never holds a second.
	longClosed = 5 * time.Minute
	// jitter forgives the unevenness of refreshes, so that a wait of four periods is not five.
	jitter = 2 * time.Second
)

// Reply is one series, with the question that it answers.
type Reply struct {
	Key store.Key
	// Reports are oldest first, and there is at least one.
	Reports []store.Report
	// Width is that of a bucket, or 0 where it is unknown.
	Width time.Duration
	Asked time.Time
	// WasAbsent is set if the metric had been confirmed to have no data.
	WasAbsent bool
}

// Choose returns the point to hold after a reply. held is the one before, if any.
func Choose(reply Reply, held *store.Point) store.Point {
	s := series{reports: reply.Reports, width: reply.Width, from: reply.Asked.Add(-reply.Key.Window)}
	s = s.sinceLongGap()
	closed := s.newestClosed()
	point := store.Point{Start: s.reports[closed].Start, Width: reply.Width, FirstSeen: reply.Asked, LastSeen: reply.Asked}
	if held != nil && !held.Start.After(reply.Asked) {
		switch held.Start.Compare(point.Start) {
		case 0:
			point.FirstSeen = held.FirstSeen
		case 1: // time never goes backwards, even when a reply lacks the latest data
			kept := *held
			kept.LastSeen = reply.Asked
			return kept
		}
	}

	measured := follow(reply, held, &point)
	arrivals, lateness := point.Arrivals, point.Lateness
	reached := frontier(reply.Key, &point).Add(jitter)
	settled, proven := s.newestSettled(reached.Add(-max(marginOf(reply.Key), withHeadroom(lateness))))
	if len(reply.Reports) == 1 && s.silenceBefore(0) < longGap && s.end(0).Before(reply.Asked.Add(-longClosed)) {
		settled, proven = 0, true
	}
	complete := max(min(s.newestBefore(reached.Add(-lateness)), s.secondNewest()), settled)
	if !measured {
		complete = settled
	}

	last := s.newestCounted(reply.Key.Grouped, reached.Add(-query.Settling))
	bucket := func(index int) store.Bucket {
		found := store.Bucket{Value: s.reports[index].Value, Offset: s.reports[index].Start.Sub(point.Start), Carried: s.repeatedFor(index, held)}
		if index > complete && lateness > 0 { // Datadog stands in for a late host with its last report
			found.Carried = max(found.Carried, lateness+usualRefresh)
		}
		return found
	}
	estimate, peak := s.highest(complete, last), s.highest(settled, last)
	best := bucket(estimate)
	point.Value, point.Offset, point.Carried, point.Settled = best.Value, best.Offset, best.Carried, bucket(settled).Offset
	if peak != estimate {
		point.Peak = bucket(peak)
	}
	// In a filled series, the newest buckets are not even partial.
	point.Newest = bucket(max(min(s.newestBefore(arrivals.Newest.Add(s.width)), last), estimate))

	switch {
	case !proven && point.Value >= arrivals.Level:
		point.Trend = store.Restored
	case !proven:
		point.Trend = store.Unsettled
	default:
		if arrivals.Level = point.Value; point.Value > 2*math.Abs(s.levelAt(settled)) {
			point.Trend = store.Rising
		}
	}
	return point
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
