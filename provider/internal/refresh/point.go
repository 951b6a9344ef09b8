package refresh

import (
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/settle"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const (
	// maxPoints is the most that Datadog returns; it widens buckets to keep to it.
	maxPoints = 1500
	// untagged is the group of series that lack the group-by tag.
	untagged = "N/A"
)

// interpret turns an answer into a result with either points or a fault.
func interpret(e *entry, answer datadog.Answer, r round, slowdown time.Duration) store.Result {
	var before store.Result
	if result := e.slot.Result(); result != nil {
		before = *result
	}
	succeed := func(series datadog.Series, held *store.Point) (store.Point, bool) {
		reply, found := replyOf(series, e, r)
		if !found {
			return store.Point{}, false
		}
		reply.WasAbsent = before.Fault.Kind == store.Absent
		point := settle.Choose(reply, held)
		point.Slowdown, point.Skew = slowdown, answer.Skew
		return point, true
	}
	failed := func(fault store.Fault) store.Result { return store.Result{Fault: fault} }
	empty := store.Fault{Kind: store.Empty, OnlyNulls: len(answer.Series) > 0}
	switch {
	case answer.Unreadable:
		return failed(datadog.UnreadableFault)
	case len(answer.Series) == 0:
		return failed(empty)
	case !e.key.Grouped && len(answer.Series) > 1:
		return failed(store.Fault{Kind: store.SeveralSeries, Series: len(answer.Series)})
	case !e.key.Grouped:
		point, found := succeed(answer.Series[0], before.Point)
		if !found {
			return failed(empty)
		}
		return store.Result{Point: &point}
	}

	groups := make(map[string]store.Point, len(answer.Series))
	for _, series := range answer.Series {
		_, group, tagged := strings.Cut(strings.Join(series.Tags, ","), ":")
		if _, repeated := groups[group]; repeated || !tagged || len(series.Tags) != 1 {
			return failed(store.Fault{Kind: store.Unusable, Detail: "its series are not told apart by one tag"})
		}
		var held *store.Point
		if point, known := before.Groups[group]; known {
			held = &point
		}
		if point, found := succeed(series, held); found && group != untagged {
			groups[group] = point
		}
	}
	if len(groups) == 0 {
		return failed(empty)
	}
	return store.Result{Groups: groups}
}

// choose reads a series with no regard to earlier replies.
func choose(series datadog.Series, e *entry, r round) (store.Point, bool) {
	reply, found := replyOf(series, e, r)
	if !found {
		return store.Point{}, false
	}
	return settle.Choose(reply, nil), true
}

// replyOf leaves out points from the future, which would never expire.
func replyOf(series datadog.Series, e *entry, r round) (settle.Reply, bool) {
	points := series.Points
	for len(points) > 0 && points[len(points)-1].Start.After(r.answered) {
		points = points[:len(points)-1]
	}
	return settle.Reply{Key: e.key, Reports: points, Width: bucketWidth(points, e), Asked: r.asked, Partial: e.buckets.Partial}, len(points) > 0
}

// bucketWidth does not use the reply's "interval", which in a batch can be a
// neighbour's. Without a rollup it is the step that all gaps are multiples of.
func bucketWidth(points []datadog.Point, e *entry) time.Duration {
	if e.rollup > 0 && e.key.Window/e.rollup <= maxPoints {
		return e.rollup
	}
	if len(points) < 3 {
		return 0 // one gap may span any number of empty buckets
	}
	var step time.Duration
	for i := 1; i < len(points); i++ {
		for gap := points[i].Start.Sub(points[i-1].Start); gap != 0; {
			step, gap = gap, step%gap
		}
	}
	return step
}
