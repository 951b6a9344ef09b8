package fakedatadog

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

type queryBody struct {
	Status     string       `json:"status"`
	Error      string       `json:"error,omitempty"`
	ResultType string       `json:"res_type"`
	Query      string       `json:"query"`
	FromMillis int64        `json:"from_date"`
	ToMillis   int64        `json:"to_date"`
	Series     []seriesBody `json:"series"`
}

type seriesBody struct {
	QueryIndex      int      `json:"query_index"`
	Metric          string   `json:"metric"`
	Aggregator      *string  `json:"aggr"`
	Scope           string   `json:"scope"`
	Expression      string   `json:"expression"`
	TagSet          []string `json:"tag_set"`
	IntervalSeconds int64    `json:"interval"`
	StartMillis     int64    `json:"start"`
	EndMillis       int64    `json:"end"`
	Length          int      `json:"length"`
	// Points are pairs of a time in milliseconds and a value or null.
	Points [][2]*float64 `json:"pointlist"`

	buckets buckets
}

func (s *Server) answerBatch(request Request) reply {
	body := queryBody{
		Status:     "ok",
		ResultType: "time_series",
		Query:      strings.Join(request.Queries, ","),
		FromMillis: request.From.UnixMilli(),
		ToMillis:   request.To.UnixMilli(),
		Series:     []seriesBody{},
	}
	planned, refusal := s.plan(request)
	if body.Series = append(body.Series, evaluateAll(planned)...); refusal != "" {
		body.Status, body.Error = "error", refusal
	}
	fillPoints(body.Series)
	return jsonReply(http.StatusOK, body)
}

// evaluation is a query with all that it needs of the Server, so it needs no lock.
type evaluation struct {
	request   Request
	index     int
	query     query
	sources   []Series
	ingestion ingestion
}

// plan gives nothing at all if one query is invalid.
func (s *Server) plan(request Request) (all []evaluation, refusal string) {
	for index, text := range request.Queries {
		matches := matchesOf(text)
		q, err := parseQuery(text)
		if err != nil {
			return nil, fmt.Sprintf("Error parsing query: %s: %v", text, err)
		}
		if message, invalid := lookUp(s.rejections, matches); invalid {
			return nil, message
		}
		series, _ := lookUp(s.series, matches)
		all = append(all, evaluation{request, index, q, series, ingestion{now: request.Time, skew: s.skew, stalls: s.stalls}})
	}
	return all, ""
}

func evaluateAll(planned []evaluation) (all []seriesBody) {
	for _, e := range planned {
		all = append(all, e.evaluate()...)
	}
	return all
}

func lookUp[V any](byMatch map[string]V, matches []string) (value V, found bool) {
	for _, match := range matches {
		if value, found = byMatch[match]; found {
			break
		}
	}
	return value, found
}

// evaluate returns one series for each group that has data.
func (e evaluation) evaluate() []seriesBody {
	request, q := e.request, e.query
	width := bucketWidth(request.To.Sub(request.From), cmp.Or(q.rollupSeconds, int64(request.Interval.Seconds())))
	w := window{last: request.To.Unix(), width: width, ingestion: e.ingestion}
	groups := map[string][]Series{}
	for _, source := range matching(q.filter, e.sources) {
		group := strings.Join(groupTags(source.Tags, q.groupBy), ",")
		groups[group] = append(groups[group], source)
		if source.Type != Untyped { // points are then further apart than the reply's interval says
			w.width = max(w.width, int64(source.Interval.Seconds()))
		}
	}
	w.first = roundUp(request.From.Unix(), w.width)
	if request.V2 { // one recorded reply overshoots
		w.first -= 2 * w.width
	}

	var result []seriesBody
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		points := aggregate(q, w, groups[group])
		// A group exists only through its data.
		if q.fillsZeros && (len(points) > 0 || len(q.groupBy) == 0) {
			points.fillZeros(window{first: roundUp(request.From.Unix(), width), last: w.last, width: width})
		}
		if len(points) == 0 {
			continue
		}
		series := seriesBody{
			QueryIndex:      e.index,
			Metric:          q.metric,
			Scope:           strings.TrimSuffix(q.filter+","+group, ","),
			TagSet:          splitList(group),
			IntervalSeconds: width,
			buckets:         points,
		}
		// Datadog rewrites the expression too, so a client cannot match on it.
		series.Expression = fmt.Sprintf("%s{%s}", q.metric, series.Scope)
		if q.aggregator != "" {
			series.Aggregator = &q.aggregator
		}
		result = append(result, series)
	}
	return result
}

func groupTags(tags, keys []string) []string {
	group := make([]string, len(keys))
	for i, key := range keys {
		group[i] = key + ":N/A"
		if at := slices.IndexFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, key+":") }); at >= 0 {
			group[i] = tags[at]
		}
	}
	return group
}

// axisOf is every step at which some series has a bucket.
func axisOf(all []seriesBody) []int64 {
	starts := sets.New[int64]()
	for _, series := range all {
		for start := range series.buckets {
			starts.Insert(start)
		}
	}
	return sets.List(starts)
}

// valueAt is nil for a bucket that is absent or null.
func (b buckets) valueAt(start int64) *float64 {
	if value, found := b[start]; found && !math.IsNaN(value) {
		return &value
	}
	return nil
}

// fillPoints puts all series on one time axis, with null where one has no bucket.
func fillPoints(all []seriesBody) {
	axis := axisOf(all)
	for i := range all {
		series := &all[i]
		for _, start := range axis {
			series.Points = append(series.Points, [2]*float64{ptr.To(float64(start * 1000)), series.buckets.valueAt(start)})
		}
		series.Length = len(axis)
		series.StartMillis = axis[0] * 1000
		series.EndMillis = (axis[len(axis)-1] + series.IntervalSeconds - 1) * 1000
	}
}
