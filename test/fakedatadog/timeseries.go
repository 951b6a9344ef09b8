package fakedatadog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	// bareMetric is all that a v2 query may hold. Functions and arithmetic belong in formulas.
	bareMetric = regexp.MustCompile(`^(?:[\w.]+:)?[\w.-]+\s*\{[^{}]*\}(?:\s*by\s*\{[^{}]*\}|\s*\.\w+\([^()]*\))*$`)
	identifier = regexp.MustCompile(`\b[A-Za-z]\w*`)
)

// earliestMillis tells a time in milliseconds from one in seconds.
const earliestMillis = 1e11

// readBody takes a request to POST /api/v2/query/timeseries.
func (r *Request) readBody(request *http.Request) error {
	var body struct {
		Data struct {
			Type       string
			Attributes struct {
				From, To, Interval int64
				Queries            []struct {
					DataSource  string `json:"data_source"`
					Name, Query string
				}
				Formulas []struct{ Formula string }
			}
		}
	}
	r.V2 = true
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil || request.Header.Get("Content-Type") != "application/json" {
		return errors.New("API input validation failed: the body must be JSON")
	}
	attributes := body.Data.Attributes
	if body.Data.Type != "timeseries_request" || attributes.From < earliestMillis || attributes.To <= attributes.From || len(attributes.Queries) == 0 {
		return errors.New("API input validation failed: type, from, to and queries are required, with times in milliseconds")
	}
	// The end is left out.
	r.From, r.To, r.Interval = time.UnixMilli(attributes.From), time.UnixMilli(attributes.To-1), time.Duration(attributes.Interval)*time.Millisecond

	named := map[string]string{}
	var malformed error
	for _, query := range attributes.Queries {
		if _, taken := named[query.Name]; taken || query.DataSource != "metrics" || !bareMetric.MatchString(query.Query) {
			malformed = fmt.Errorf("query %q must be one metric, with a name of its own", query.Query)
		}
		if named[query.Name] = query.Query; len(attributes.Formulas) == 0 {
			r.Queries = append(r.Queries, query.Query)
		}
	}
	for _, formula := range attributes.Formulas {
		if strings.ContainsAny(formula.Formula, "{}") {
			malformed = fmt.Errorf("formula %q may refer to metrics only by the names of queries", formula.Formula)
		}
		r.Queries = append(r.Queries, identifier.ReplaceAllStringFunc(formula.Formula, func(name string) string { return cmp.Or(named[name], name) }))
	}
	return malformed
}

type timeseriesBody struct {
	Errors string `json:"errors,omitempty"`
	Data   struct {
		ID         string `json:"id"`
		Type       string `json:"type"`
		Attributes struct {
			Series []timeseriesSeries `json:"series"`
			Times  []int64            `json:"times"`
			Values [][]*float64       `json:"values"`
		} `json:"attributes"`
	} `json:"data"`
}

type timeseriesSeries struct {
	GroupTags  []string `json:"group_tags"`
	QueryIndex int      `json:"query_index"`
}

// answerFormulas fails a whole batch for one bad query, as the real effect is unknown: by
// a 400, or by a 200 with errors where it is alone, so that a client meets both forms.
func (s *Server) answerFormulas(request Request) reply {
	request.Interval = cmp.Or(request.Interval, time.Duration(bucketWidth(request.To.Sub(request.From), 0))*time.Second)
	planned, refusal := s.plan(request)
	if refusal != "" && len(request.Queries) > 1 {
		return errorReply(http.StatusBadRequest, refusal)
	}
	answer := rawReply(http.StatusOK, "")
	answer.header.Set("Content-Type", "application/vnd.api+json")
	answer.render = func() reply { return jsonReply(http.StatusOK, timeseriesOf(evaluateAll(planned), refusal)) }
	return answer
}

func timeseriesOf(all []seriesBody, refusal string) timeseriesBody {
	body := timeseriesBody{Errors: refusal}
	body.Data.ID, body.Data.Type = "0", "timeseries_response"
	attributes, axis := &body.Data.Attributes, axisOf(all)
	attributes.Series, attributes.Times, attributes.Values = make([]timeseriesSeries, len(all)), make([]int64, len(axis)), make([][]*float64, len(all))
	for i, start := range axis {
		attributes.Times[i] = 1000 * start
	}
	for i, series := range all {
		// Tags come sorted by key, not in the order asked.
		attributes.Series[i] = timeseriesSeries{append([]string{}, slices.Sorted(slices.Values(series.TagSet))...), series.QueryIndex}
		attributes.Values[i] = make([]*float64, len(axis))
		for j, start := range axis {
			attributes.Values[i][j] = series.buckets.valueAt(start)
		}
	}
	return body
}
