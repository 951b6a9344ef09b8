package datadog

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

const notAResult = "the reply is not a query result"

var (
	notFiniteFault = store.Fault{Kind: store.Unusable, Detail: "the reply has a value that is not a finite number"}
	// After a stray series, positions may have shifted, so no series of the reply can be trusted.
	strayFault = store.Fault{Kind: store.Unusable, Detail: "the reply has a series that belongs to no query"}
)

// notFinite finds a point that makes a whole reply undecodable.
var notFinite = regexp.MustCompile(`\d\s*,\s*-?(NaN|Infinity|[\d.]+[eE]\+?\d{3,})\s*\]`)

// result is the part of a body that is used.
type result[S any] struct {
	Status, Error, Message string
	Series                 []S
}

type wireSeries struct {
	wireIndex
	TagSet     []string `json:"tag_set"`
	Pointlist  [][]*float64
	unreadable bool
}

type wireIndex struct {
	QueryIndex *int64 `json:"query_index"`
}

// answerIn returns the answer that a series belongs to, or nil.
func (w wireIndex) answerIn(answers []Answer) *Answer {
	index := *cmp.Or(w.QueryIndex, new(int64))
	if w.QueryIndex == nil && len(answers) > 1 || index < 0 || index >= int64(len(answers)) {
		return nil
	}
	return &answers[index]
}

// decode takes series one by one only where they do not all fit, so that an odd one costs no other its value.
func decode(body []byte) (result[wireSeries], store.Fault) {
	var whole result[wireSeries]
	if json.Unmarshal(body, &whole) == nil {
		return whole, store.Fault{}
	}
	var apart result[json.RawMessage]
	switch err := json.Unmarshal(body, &apart); {
	case apart.Status == "error":
	case notFinite.Match(body):
		return whole, notFiniteFault
	case err != nil:
		return whole, store.Fault{Kind: store.Outage, Detail: notAResult}
	}
	whole = result[wireSeries]{apart.Status, apart.Error, apart.Message, make([]wireSeries, len(apart.Series))}
	for i, raw := range apart.Series {
		series := &whole.Series[i]
		if series.unreadable = json.Unmarshal(raw, series) != nil; series.unreadable && json.Unmarshal(raw, &series.wireIndex) != nil {
			series.QueryIndex = nil // a failed decoding leaves it pointing at 0
		}
	}
	return whole, store.Fault{}
}

// matchV1 hands each series to its query.
func matchV1(body []byte, request Request) ([]Answer, store.Fault) {
	decoded, fault := decode(body)
	switch {
	case fault != (store.Fault{}):
		return nil, fault
	case decoded.Status == "error":
		return nil, store.Fault{Kind: store.Rejected, Detail: cmp.Or(decoded.Error, decoded.Message, "no reason given")}
	case decoded.Status != "ok":
		return nil, store.Fault{Kind: store.Outage, Detail: notAResult}
	case decoded.Error != "":
		return nil, store.Fault{Kind: store.Rejected, Detail: decoded.Error}
	}
	answers := make([]Answer, len(request.Queries))
	for _, series := range decoded.Series {
		if answer := series.answerIn(answers); answer == nil {
			return nil, strayFault
		} else if series.unreadable {
			answer.Unreadable = true
		} else {
			answer.Series = append(answer.Series, Series{Tags: series.TagSet, Points: pointsOf(series.Pointlist)})
		}
	}
	return answers, store.Fault{}
}

// pointsOf needs no check for infinities, which JSON cannot hold.
func pointsOf(pairs [][]*float64) []Point {
	var points []Point
	for _, pair := range pairs {
		if len(pair) == 2 && pair[0] != nil && pair[1] != nil {
			points = append(slices.Grow(points, len(pairs)-len(points)), Point{Start: time.UnixMilli(int64(*pair[0])), Value: *pair[1]})
		}
	}
	return inOrder(points)
}

func inOrder(points []Point) []Point {
	slices.SortStableFunc(points, func(a, b Point) int { return a.Start.Compare(b.Start) })
	return points
}
