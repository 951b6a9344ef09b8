package datadog

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Reply is the outcome of a Request.
type Reply struct {
	API API
	// Fault is set when the request failed as a whole.
	Fault store.Fault
	// Answers has one entry for each query, in order, unless Fault is set.
	Answers []Answer
	// StatusCode is 0 when no reply came.
	StatusCode int
	// RateLimit is nil when the reply did not state one.
	RateLimit *RateLimit
}

// Throttled reports whether Datadog refused the request for its rate limit.
func (r Reply) Throttled() bool { return r.Fault.Kind == store.NoQuota }

// Answer is one query's part of a Reply.
type Answer struct {
	Series []Series
	// Unreadable is set when one of its series could not be parsed.
	Unreadable bool
	// Skew is how far Datadog's clock is ahead. The points' times are by this machine's.
	Skew time.Duration
}

// UnreadableFault is that of an Answer that is Unreadable.
var UnreadableFault = store.Fault{Kind: store.Unusable, Detail: "a series has a field that cannot be read, such as a value that is not a finite number"}

// Series holds finite points, oldest first. Nulls are left out, because a
// query's neighbours in a batch decide how many it gets.
type Series struct {
	// Tags are those that the query groups by, each as key:value.
	Tags   []string
	Points []Point
}

// Point is one bucket.
type Point = store.Report
