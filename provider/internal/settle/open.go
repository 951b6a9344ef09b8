package settle

import (
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// agentFlush is how often Datadog's Agent sends its reports.
	agentFlush = 15 * time.Second
	// clearRise is the part by which a mean must rise to count before its bucket is closed.
	clearRise = 0.25
	// So many buckets in a row must bear out what they read while open before the
	// next is believed: at first, and after one that did not.
	firstProof, renewedProof = 2, 10
)

// isTelling reports whether a bucket that is still filling has enough data to be read.
// A mean of fewer reports is noisier, so it waits for half of its time and for every host's flush.
func (r Reply) isTelling(open store.Report, reached time.Time) bool {
	return r.Partial == query.LowerBound || r.Partial == query.Sample && reached.Sub(open.Start) >= max(r.Width/2, agentFlush)
}

// showsRise reports whether a bucket that is still filling may add replicas.
// A count may once it is higher, and a mean once it is well higher.
func (r Reply) showsRise(open store.Report, estimate float64, point *store.Point) bool {
	if r.Partial == query.Sample {
		estimate += clearRise * math.Abs(estimate)
	}
	return open.Value > estimate && point.Arrivals.ProofsOwed == 0 && r.isTelling(open, frontier(r.Key, point))
}

// followOpen compares what a bucket read while it was open with what it came to.
// A load with a rhythm of its own, such as a job each minute, can start every
// bucket high without ever rising.
func followOpen(reply Reply, known series, held, point *store.Point) {
	arrivals, newest := point.Arrivals, known.reports[known.newest()]
	if arrivals.ProofsOwed = firstProof; held != nil && held.Arrivals != nil {
		arrivals.Open, arrivals.ProofsOwed = held.Arrivals.Open, held.Arrivals.ProofsOwed
	}
	if open := arrivals.Open; !open.Start.IsZero() && open.Start.Before(newest.Start) {
		arrivals.Open, arrivals.ProofsOwed = store.Report{}, max(arrivals.ProofsOwed-1, 0)
		if closed := known.reports[known.countBefore(open.Start)].Value; open.Value > closed+clearRise/2*math.Abs(closed) {
			arrivals.ProofsOwed = renewedProof
		}
	}
	if reply.isTelling(newest, frontier(reply.Key, point)) && (arrivals.Open.Start.IsZero() || newest.Value > arrivals.Open.Value) {
		arrivals.Open = newest
	}
}
