package datadog

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/DataDog/datadog-api-client-go/v2/api/datadogV1"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// Reply is the outcome of a Request.
type Reply struct {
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
}

// Series holds finite points, oldest first. Nulls are left out, because a
// query's neighbours in a batch decide how many it gets.
type Series struct {
	// Tags are those that the query groups by, each as key:value.
	Tags   []string
	Points []Point
}

// Point is one bucket.
type Point struct {
	Start time.Time
	Value float64
}

// match hands each series to its query. The Datadog client reports no error
// for a body that is empty, says "error", or does not fit its types.
func match(body datadogV1.MetricsQueryResponse, queries int) ([]Answer, store.Fault) {
	switch {
	case body.GetStatus() == "error":
		return nil, store.Fault{Kind: store.Rejected, Detail: cmp.Or(body.GetError(), body.GetMessage(), "no reason given")}
	case body.UnparsedObject != nil || body.GetStatus() != "ok":
		return nil, store.Fault{Kind: store.Outage, Detail: notAResult}
	case body.GetError() != "":
		return nil, store.Fault{Kind: store.Rejected, Detail: body.GetError()}
	}
	answers := make([]Answer, queries)
	for _, series := range body.Series {
		index, known := queryIndex(series)
		if !known && queries > 1 || index < 0 || index >= int64(queries) {
			// Positions may have shifted, so no series of this reply can be trusted.
			return nil, store.Fault{Kind: store.Unusable, Detail: "the reply has a series that belongs to no query"}
		}
		answer := &answers[index]
		if series.UnparsedObject != nil {
			answer.Unreadable = true
			continue
		}
		answer.Series = append(answer.Series, Series{Tags: series.TagSet, Points: finitePoints(series.Pointlist)})
	}
	return answers, store.Fault{}
}

func queryIndex(series datadogV1.MetricsQueryMetadata) (index int64, known bool) {
	if series.QueryIndex != nil {
		return *series.QueryIndex, true
	}
	unparsed, known := series.UnparsedObject["query_index"].(float64)
	return int64(unparsed), known
}

func finitePoints(pairs [][]*float64) []Point {
	var points []Point
	for _, pair := range pairs {
		if len(pair) == 2 && isFinite(pair[0]) && isFinite(pair[1]) {
			points = append(points, Point{Start: time.UnixMilli(int64(*pair[0])), Value: *pair[1]})
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return a.Start.Compare(b.Start) })
	return points
}

func isFinite(number *float64) bool {
	return number != nil && !math.IsNaN(*number) && !math.IsInf(*number, 0)
}
