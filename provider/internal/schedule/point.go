package schedule

import (
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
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
		point, found := choose(answer.Series[0], e, r)
		if !found {
			return failed(empty)
		}
		point.Slowdown = slowdown
		if before.Point != nil {
			point = succeed(*before.Point, point)
		}
		return store.Result{Point: &point}
	}

	groups := make(map[string]store.Point, len(answer.Series))
	for _, series := range answer.Series {
		_, group, tagged := strings.Cut(strings.Join(series.Tags, ","), ":")
		if _, repeated := groups[group]; repeated || !tagged || len(series.Tags) != 1 {
			return failed(store.Fault{Kind: store.Unusable, Detail: "its series are not told apart by one tag"})
		}
		if point, found := choose(series, e, r); found && group != untagged {
			point.Slowdown = slowdown
			groups[group] = succeed(before.Groups[group], point)
		}
	}
	if len(groups) == 0 {
		return failed(empty)
	}
	return store.Result{Groups: groups}
}

// choose takes the second-newest point, or the only one. The newest bucket can
// still be filling long after it has closed; only a later point shows that it
// is complete.
func choose(series datadog.Series, e *entry, r round) (store.Point, bool) {
	points := series.Points
	for len(points) > 0 && points[len(points)-1].Start.After(r.answered) {
		points = points[:len(points)-1] // a point from the future would never expire
	}
	if len(points) == 0 {
		return store.Point{}, false
	}
	chosen := points[max(len(points)-2, 0)]
	return store.Point{
		Value:     chosen.Value,
		Start:     chosen.Start,
		Width:     bucketWidth(points, e),
		FirstSeen: r.asked,
		LastSeen:  r.asked,
	}, true
}

// succeed returns the point to hold after a refresh. Time never goes backwards,
// even when a reply lacks the latest data.
func succeed(held, chosen store.Point) store.Point {
	switch held.Start.Compare(chosen.Start) {
	case 0:
		chosen.FirstSeen = held.FirstSeen
	case 1:
		held.LastSeen = chosen.LastSeen
		return held
	}
	return chosen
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
