package datadog

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

type v2Request struct {
	Data struct {
		Type       string `json:"type"`
		Attributes struct {
			From     int64       `json:"from"`
			To       int64       `json:"to"`
			Interval int64       `json:"interval"`
			Queries  []v2Query   `json:"queries"`
			Formulas []v2Formula `json:"formulas"`
		} `json:"attributes"`
	} `json:"data"`
}

type v2Query struct {
	DataSource string `json:"data_source"`
	Name       string `json:"name"`
	Query      string `json:"query"`
}

type v2Formula struct {
	Formula string `json:"formula"`
}

// defaultIntervals are the bucket widths that v1 documents, by the longest window that has each.
var defaultIntervals = []struct{ window, interval time.Duration }{
	{time.Minute, time.Second}, {5 * time.Minute, 2 * time.Second}, {time.Hour, 20 * time.Second}, {4 * time.Hour, time.Minute},
	{24 * time.Hour, 5 * time.Minute}, {48 * time.Hour, 10 * time.Minute}, {7 * 24 * time.Hour, time.Hour}, {math.MaxInt64, 4 * time.Hour},
}

// span is the request's as v1 takes it: whole seconds, both ends included.
func (r Request) span() (from, to time.Time) {
	return r.From.Truncate(time.Second), r.To.Truncate(time.Second)
}

// encodeV2 makes a formula of each query, so that a series' query_index is that of its query.
func encodeV2(request Request) *v2Request {
	var body v2Request
	body.Data.Type = "timeseries_request"
	attributes, interval := &body.Data.Attributes, request.Interval
	from, to := request.span()
	for _, row := range defaultIntervals {
		if interval == 0 && to.Sub(from) <= row.window {
			interval = row.interval
		}
	}
	attributes.From, attributes.To, attributes.Interval = from.UnixMilli(), to.UnixMilli()+1, interval.Milliseconds()
	for _, text := range request.Queries {
		attributes.Formulas = append(attributes.Formulas, v2Formula{query.Parse(text).Formula(func(term string) string {
			name := fmt.Sprint("query", len(attributes.Queries)+1)
			attributes.Queries = append(attributes.Queries, v2Query{"metrics", name, term})
			return name
		})})
	}
	return &body
}

// v2Reply is the part of a body that is used.
type v2Reply struct {
	Errors string
	Data   struct {
		Type       string
		Attributes struct {
			Series []struct {
				wireIndex
				GroupTags []string `json:"group_tags"`
			}
			Times []int64
			// Values are decoded one series at a time, so that an odd one costs no other its value.
			Values []json.RawMessage
		}
	}
}

// matchV2 hands each series to its query. It leaves out the buckets beyond
// either end of the request, which a reply can have and v1's do not.
func matchV2(body []byte, request Request) ([]Answer, store.Fault) {
	var reply v2Reply
	err := json.Unmarshal(body, &reply)
	attributes := &reply.Data.Attributes
	switch {
	case reply.Errors != "":
		return nil, store.Fault{Kind: store.Rejected, Detail: reply.Errors}
	case err != nil && notFiniteV2.Match(body):
		return nil, notFiniteFault
	case err != nil || reply.Data.Type != "timeseries_response" || len(attributes.Values) != len(attributes.Series):
		return nil, store.Fault{Kind: store.Outage, Detail: notAResult}
	}
	from, to := request.span()
	answers := make([]Answer, len(request.Queries))
	var values []nullable
	for i, series := range attributes.Series {
		answer := series.answerIn(answers)
		if answer == nil {
			return nil, strayFault
		}
		if json.Unmarshal(attributes.Values[i], &values) != nil || len(values) != len(attributes.Times) {
			answer.Unreadable = true
			continue
		}
		var points []Point
		overshoots := false
		for j, value := range values {
			switch start := time.UnixMilli(attributes.Times[j]); {
			case math.IsNaN(float64(value)):
			case start.Before(from) || start.After(to):
				overshoots = true
			default:
				points = append(slices.Grow(points, len(values)-j), Point{Start: start, Value: float64(value)})
			}
		}
		if len(points) > 0 || !overshoots {
			answer.Series = append(answer.Series, Series{Tags: series.GroupTags, Points: inOrder(points)})
		}
	}
	return answers, store.Fault{}
}

var notFiniteV2 = regexp.MustCompile(`[\[,]\s*-?(NaN|Infinity)\s*[,\]]`)

// nullable reads null as NaN, where a pointer would cost an allocation for each value.
type nullable float64

func (n *nullable) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*n = nullable(math.NaN())
		return nil
	}
	value, err := strconv.ParseFloat(string(text), 64)
	*n = nullable(value)
	return err
}
