package settle

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// usualRefresh is the default of --refresh-period.
	usualRefresh = 30 * time.Second
	// latenessMemory is how long lateness is remembered, beyond its own length.
	// Together they outlast the period of a crawler.
	latenessMemory = 5 * time.Minute
	// leastChange is the part by which a bucket must change for its data to count as late.
	leastChange = 0.02
)

// frontier is the time up to which the punctual hosts' data had arrived at a
// point's latest refresh. It moves on while a reply is unchanged, unless that
// may be a stall which also holds back late hosts' data.
func frontier(key store.Key, point *store.Point) time.Time {
	arrivals, now := point.Arrivals, point.LastSeen
	if point.Lateness > 0 && key.FillAge == 0 {
		now = arrivals.Changed
	}
	if reached := now.Add(-arrivals.Lag); reached.After(arrivals.Newest) {
		return reached
	}
	return arrivals.Newest
}

// follow compares a reply with the one before, and sets a point's Arrivals and
// Lateness. It reports false where the two have no complete bucket in common.
func follow(reply Reply, known series, held, point *store.Point) (measured bool) {
	arrivals := &store.Arrivals{
		Reports: known.reports, From: known.from, Changed: reply.Asked,
		Newest: NewestData(reply.Reports, reply.Key.FillAge > 0), Level: math.Inf(1),
	}
	point.Arrivals, arrivals.Lag = arrivals, cmp.Or(reply.Key.FillAge, reply.Asked.Sub(arrivals.Newest))
	// Lateness is forgotten by the data's own time, which stands still in a stall.
	newest := reply.Reports[len(reply.Reports)-1]
	remember := func(lateness time.Duration) {
		point.Lateness, arrivals.LateUntil = lateness, newest.Start.Add(lateness).Add(latenessMemory)
	}
	switch {
	case held == nil:
	case held.Arrivals == nil:
		if remember(held.Lateness); held.Trend != store.Unsettled {
			arrivals.Level = held.Value
		}
		arrivals.Lag = cmp.Or(held.Lag, arrivals.Lag)
	default:
		before := held.Arrivals
		arrivals.Level, arrivals.Lag = before.Level, lagOf(reply, known, arrivals, held)
		if last := before.Reports[len(before.Reports)-1]; last.Start.Equal(newest.Start) && last.Value == newest.Value {
			arrivals.Changed = before.Changed
		}
		if newest.Start.Before(before.LateUntil) {
			point.Lateness, arrivals.LateUntil, arrivals.LateAgain = held.Lateness, before.LateUntil, before.LateAgain
		}
		var seen time.Duration
		// Hosts flush on phases of their own, so their lateness varies by a refresh.
		if seen, measured = latenessOf(reply, held); measured && seen > 0 && seen+usualRefresh > point.Lateness {
			arrivals.LateAgain = seen <= point.Lateness+usualRefresh
			remember(max(point.Lateness, seen))
		}
	}
	if reply.WasAbsent {
		arrivals.Level = 0
	}
	if reply.Key.FillAge > 0 {
		point.Lag = arrivals.Lag
	}
	return measured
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
func lagOf(reply Reply, known series, arrivals *store.Arrivals, held *store.Point) time.Duration {
	before := held.Arrivals
	switch {
	case !arrivals.Newest.After(before.Newest):
		return before.Lag
	case reply.Key.FillAge == 0:
		return arrivals.Lag
	}
	// Zeros must outlast the longest wait, which is that of the oldest bucket to be filled in.
	oldest := slices.IndexFunc(reply.Reports, func(r store.Report) bool { return r.Value != 0 && r.Start.After(before.Newest) })
	arrived := held.LastSeen.Add(min(reply.Asked.Sub(held.LastSeen), usualRefresh, reply.Width+known.longestZeros()))
	return max(arrived.Sub(reply.Reports[oldest].Start), 0)
}

// latenessOf is how far behind the frontier a bucket was, at most, when the
// last reply showed it incomplete. The newest bucket is expected to be.
func latenessOf(reply Reply, held *store.Point) (lateness time.Duration, measured bool) {
	before := held.Arrivals
	reached := frontier(reply.Key, held)
	for _, report := range reply.Reports {
		if !report.Start.Before(before.Newest) {
			break
		}
		var earlier float64
		if index := (series{reports: before.Reports}).countBefore(report.Start); index < len(before.Reports) && before.Reports[index].Start.Equal(report.Start) {
			earlier = before.Reports[index].Value
		}
		if math.Abs(report.Value-earlier) > leastChange*math.Abs(report.Value) {
			// Twice the jitter, so that the same bucket is not forgiven next time.
			return max(reached.Sub(report.Start.Add(reply.Width)), 0) + 2*jitter, measured
		}
		measured = true
	}
	return 0, measured
}
