package settle

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/query"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// usualRefresh is the default of --refresh-period.
	usualRefresh = 30 * time.Second
	// leastRise is the part by which a bucket must grow for its data to count as late.
	leastRise = 0.02
)

// frontier is the time up to which the punctual hosts' data has arrived.
func frontier(arrivals *store.Arrivals, now time.Time) time.Time {
	if expected := now.Add(-arrivals.Lag); expected.After(arrivals.Newest) {
		return expected
	}
	return arrivals.Newest
}

// follow compares a reply with the one before, to learn how data arrives.
// measured is false where the two have no complete bucket in common.
func follow(reply Reply, held *store.Point) (arrivals *store.Arrivals, lateness time.Duration, measured bool) {
	arrivals = &store.Arrivals{Reports: reply.Reports, Newest: NewestData(reply.Reports, reply.Key.FillAge > 0), Level: math.Inf(1)}
	if arrivals.Lag = reply.Key.FillAge; arrivals.Lag == 0 {
		arrivals.Lag = reply.Asked.Sub(arrivals.Newest)
	}
	switch {
	case held == nil:
	case held.Arrivals == nil:
		lateness, arrivals.LateUntil = held.Lateness, rememberUntil(reply.Asked, held.Lateness)
		if held.Trend != store.Unsettled {
			arrivals.Level = held.Value
		}
	default:
		before := held.Arrivals
		arrivals.Level, arrivals.Lag = before.Level, lagOf(reply, arrivals, held)
		if reply.Asked.Before(before.LateUntil) {
			lateness, arrivals.LateUntil = held.Lateness, before.LateUntil
		}
		var seen time.Duration
		// Hosts flush on phases of their own, so their lateness varies by a refresh.
		if seen, measured = latenessOf(reply, held); seen > 0 && seen+usualRefresh > lateness {
			lateness = max(lateness, seen)
			arrivals.LateUntil = rememberUntil(reply.Asked, lateness)
		}
	}
	if reply.WasAbsent {
		arrivals.Level = 0
	}
	return arrivals, lateness, measured
}

// rememberUntil outlasts the period of a crawler, which is less than its lateness.
func rememberUntil(now time.Time, lateness time.Duration) time.Time {
	return now.Add(lateness).Add(query.Settling)
}

// NewestData is the start of the newest bucket that is known to have data. In a
// filled series the zeros at the end may have none. It is zero without any.
func NewestData(reports []store.Report, filled bool) time.Time {
	for _, report := range slices.Backward(reports) {
		if !filled || report.Value != 0 {
			return report.Start
		}
	}
	return time.Time{}
}

// lagOf is measured anew whenever a new bucket gets data.
func lagOf(reply Reply, arrivals *store.Arrivals, held *store.Point) time.Duration {
	before := held.Arrivals
	switch {
	case !arrivals.Newest.After(before.Newest):
		return before.Lag
	case reply.Key.FillAge == 0:
		return arrivals.Lag
	}
	// Zeros must outlast the longest wait, which is that of the oldest bucket to be filled in.
	oldest := slices.IndexFunc(reply.Reports, func(r store.Report) bool { return r.Value != 0 && r.Start.After(before.Newest) })
	arrived := held.LastSeen.Add(min(reply.Asked.Sub(held.LastSeen), usualRefresh))
	return max(arrived.Sub(reply.Reports[oldest].Start), 0)
}

// latenessOf is how far behind the frontier a bucket was, at most, when the
// last reply showed it short. The newest bucket is expected to be.
func latenessOf(reply Reply, held *store.Point) (lateness time.Duration, measured bool) {
	before := held.Arrivals
	reached := frontier(before, held.LastSeen)
	for _, report := range reply.Reports {
		if !report.Start.Before(before.Newest) {
			break
		}
		var earlier float64
		if index, found := slices.BinarySearchFunc(before.Reports, report.Start, func(r store.Report, start time.Time) int {
			return r.Start.Compare(start)
		}); found {
			earlier = before.Reports[index].Value
		}
		if report.Value-earlier > leastRise*math.Abs(report.Value) {
			// Twice the jitter, so that the same bucket is not forgiven next time.
			return max(reached.Sub(report.Start.Add(reply.Width)), 0) + 2*jitter, measured
		}
		measured = true
	}
	return 0, measured
}
