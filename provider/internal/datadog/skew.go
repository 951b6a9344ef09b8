package datadog

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"
)

// skewTolerance keeps the estimate still, so that a bucket has the same time in each reply.
const skewTolerance = 2 * time.Second

// skew is how far Datadog's clock is ahead of this machine's. Pods and scales
// are timed by the one and buckets by the other, and decisions compare them.
type skew struct{ ahead atomic.Int64 }

// Skew returns how far Datadog's clock is ahead, as the latest replies showed.
func (c *Client) Skew() time.Duration { return time.Duration(c.skew.ahead.Load()) }

// observe learns from a Date header, which was written, to the second, at some
// moment between the request and the reply.
func (s *skew) observe(ctx context.Context, header http.Header, sent, received time.Time) time.Duration {
	known := time.Duration(s.ahead.Load())
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return known
	}
	least, most := date.Sub(received), date.Add(time.Second).Sub(sent)
	fits := func(ahead time.Duration) bool { return least-skewTolerance <= ahead && ahead <= most+skewTolerance }
	if fits(known) {
		return known
	}
	var ahead time.Duration
	if !fits(0) {
		ahead = (least + (most-least)/2 - time.Millisecond).Round(time.Second) // the interval leaves out its end
	}
	if s.ahead.CompareAndSwap(int64(known), int64(ahead)) {
		klog.FromContext(ctx).Info("The difference between Datadog's clock and this machine's has changed, and is allowed for; "+
			"unless it is 0, check the node's time service", "datadogAhead", ahead)
	}
	return time.Duration(s.ahead.Load())
}

func toLocalTime(answers []Answer, ahead time.Duration) {
	for i := range answers {
		answers[i].Skew = ahead
		for _, series := range answers[i].Series {
			for j := range series.Points {
				series.Points[j].Start = series.Points[j].Start.Add(-ahead)
			}
		}
	}
}
