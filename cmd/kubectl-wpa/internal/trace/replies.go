package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/textfile"
)

var (
	// Comments, the headers that curl -i prints, or the opening of a Markdown code block.
	beforeJSON = regexp.MustCompile(`^(\s*((#|//|\x60{3})[^\r\n]*|HTTP/[^\r\n]*(\r?\n[\w-]+:[^\r\n]*)*))*\s*`)
	// A CSV file may start with a bracket too, as in the header {job="web"}.
	startsAsJSON = regexp.MustCompile(`^(\{\s*["}]|\[\s*[\[\]{])`)
)

// cutJSON returns the text from its first bracket on, if it is JSON.
func cutJSON(text string) (replies string, found bool) {
	replies = strings.TrimRight(text[len(beforeJSON.FindString(text)):], "`\x1a \t\r\n")
	return strings.ReplaceAll(replies, "\ufeff", ""), startsAsJSON.MatchString(replies) // joined files keep their marks
}

const wantedReplies = "give a reply of Datadog's /api/v1/query or /api/v2/query/timeseries, one of Prometheus' /api/v1/query_range, or CSV"

// reply has the fields of all three replies, and of one series that was cut out of one.
type reply struct {
	Error    json.RawMessage `json:"error"`
	Errors   json.RawMessage `json:"errors"` // a string or a list
	Status   string          `json:"status"`
	Message  json.RawMessage `json:"message"`
	Warnings json.RawMessage `json:"warnings"`

	replySeries
	Series objects[replySeries] `json:"series"` // Datadog's v1
	Data   struct {
		Attributes v2Attributes    `json:"attributes"` // Datadog's v2
		ResultType string          `json:"resultType"` // Prometheus'
		Result     json.RawMessage `json:"result"`
	} `json:"data"`
}

// replySeries is a series of Datadog's v1, or of Prometheus.
type replySeries struct {
	// Metric is a name in Datadog, and a set of labels in Prometheus.
	Metric     json.RawMessage `json:"metric"`
	Expression string          `json:"expression"`
	Scope      string          `json:"scope"`
	Pointlist  [][]scalar      `json:"pointlist"`
	Values     [][]scalar      `json:"values"`
}

type v2Attributes struct {
	Series objects[struct {
		GroupTags  []string `json:"group_tags"`
		QueryIndex int      `json:"query_index"`
	}] `json:"series"`
	Times  []scalar   `json:"times"`
	Values [][]scalar `json:"values"`
	// Columns are what /api/v2/query/scalar returns instead.
	Columns json.RawMessage `json:"columns"`
}

// objects is a list that is counted first, since decoding makes room for a whole T even for a 0 or a null.
type objects[T any] []T

func (o *objects[T]) UnmarshalJSON(text []byte) error {
	var counted []struct{}
	if json.Unmarshal(text, &counted) != nil || len(counted) > maxObjects {
		return errUnknownJSON
	}
	return json.Unmarshal(text, (*[]T)(o))
}

// scalar is a number, null, or Prometheus' number in a string, as its text.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	*s = scalar(bytes.Trim(text, `"`))
	return nil
}

// readReplies takes one reply or several, such as those of one query for consecutive days.
func (t *Table) readReplies(text string) error {
	// Before decoding, which takes hundreds of bytes for each object, however short. A point has two commas.
	if strings.Count(text, "{") > maxObjects {
		return fmt.Errorf("it is JSON over the limit of %d objects; %s, with fewer series", maxObjects, wantedReplies)
	}
	if strings.Count(text, ",") > 3*maxLines {
		return errTooManyPoints
	}
	t.isReply, t.options.Decimal = true, '.'
	t.header, t.timeColumn, t.clockColumn = []string{"series", "time", "value"}, 1, 1
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var document json.RawMessage
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && len(t.rows) == 0:
			return errors.New("it is JSON with no points; check the query and its span, or " + wantedReplies)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("it is JSON that is damaged or cut short (%w); save the reply again", err)
		}
		if err := t.addDocument(document); err != nil {
			return err
		}
	}
}

var listOfPoints = regexp.MustCompile(`^\[\s*\[`)

// addDocument also takes the lists that jq and promtool print: of replies, of series, or of points.
func (t *Table) addDocument(document json.RawMessage) (err error) {
	replies := make(objects[reply], 1)
	switch {
	case listOfPoints.Match(document):
		err = json.Unmarshal(document, &replies[0].Pointlist)
	case document[0] == '[':
		err = json.Unmarshal(document, &replies)
	default:
		err = json.Unmarshal(document, &replies[0])
	}
	if err != nil {
		return errUnknownJSON
	}
	// The series of one reply are distinct even if their names are not.
	taken := map[string]int{}
	for _, r := range replies {
		all, err := r.series()
		if err != nil {
			return err
		}
		t.Warnings = cmp.Or(t.Warnings, complaint(r.Warnings))
		t.sharesTimes = t.sharesTimes || len(r.Data.Attributes.Series) > 1
		if r.Metric == nil {
			clear(taken)
		}
		for _, series := range all {
			name := series.name()
			if taken[name]++; taken[name] > 1 {
				name = fmt.Sprintf("%s (%d)", name, taken[name])
			}
			if err := t.addPoints(name, slices.Concat(series.Pointlist, series.Values)); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	errUnknownJSON   = errors.New("it is JSON of another kind; " + wantedReplies)
	errTooManyPoints = fmt.Errorf("it is over the limit of %d points; %s", maxLines, shorten)
)

// complaint returns a field of errors or warnings on one line. It is empty if the field holds none.
func complaint(field json.RawMessage) string {
	if len(bytes.Trim(field, "\"[] \t\r\n")) == 0 || string(field) == "null" {
		return ""
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%.200s", field)), " ")
}

func (r reply) series() (all objects[replySeries], err error) {
	if failure := cmp.Or(complaint(r.Error), complaint(r.Errors)); failure != "" || r.Status == "error" {
		return nil, fmt.Errorf("it is the reply to a query that failed with %s; correct that, and save the reply again", cmp.Or(failure, complaint(r.Message), "no message"))
	}
	switch data := r.Data; {
	case data.Attributes.Columns != nil || (data.ResultType != "" && data.ResultType != "matrix"):
		return nil, errors.New("it is the reply to a query for one moment, and has no history; " + wantedReplies)
	case data.ResultType != "":
		if json.Unmarshal(data.Result, &all) != nil {
			return nil, errUnknownJSON
		}
		return all, nil
	case data.Attributes.Series != nil:
		return data.Attributes.series()
	case r.Series != nil:
		return r.Series, nil
	case r.Pointlist != nil || r.Values != nil:
		return []replySeries{r.replySeries}, nil
	}
	return nil, errUnknownJSON
}

// series names each by its query's position, as the reply does not repeat the query.
func (a v2Attributes) series() ([]replySeries, error) {
	if len(a.Values) != len(a.Series) || slices.ContainsFunc(a.Values, func(values []scalar) bool { return len(values) != len(a.Times) }) {
		return nil, errors.New("its lists of series, times and values differ in length; save the reply again")
	}
	all := make([]replySeries, len(a.Series))
	for i, series := range a.Series {
		all[i].Expression = fmt.Sprint("query", series.QueryIndex+1)
		if len(series.GroupTags) > 0 {
			all[i].Expression += "{" + strings.Join(series.GroupTags, ",") + "}"
		}
		for j, moment := range a.Times {
			all[i].Pointlist = append(all[i].Pointlist, []scalar{moment, a.Values[i][j]})
		}
	}
	return all, nil
}

// name is as Datadog or Prometheus shows it.
func (s replySeries) name() string {
	var metric string
	var labels map[string]string
	var filters []string
	if json.Unmarshal(s.Metric, &labels) == nil {
		metric = labels["__name__"]
		delete(labels, "__name__")
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			filters = append(filters, fmt.Sprintf("%s=%q", key, labels[key]))
		}
	} else if json.Unmarshal(s.Metric, &metric) == nil && s.Scope != "" {
		filters = []string{s.Scope}
	}
	if len(filters) > 0 || metric == "" {
		metric += "{" + strings.Join(filters, ",") + "}"
	}
	// The groups of one query can share its expression.
	if s.Expression != "" && slices.ContainsFunc(strings.Split(s.Scope, ","), func(tag string) bool { return tag != "*" && !strings.Contains(s.Expression, tag) }) {
		return s.Expression + " " + s.Scope
	}
	return cmp.Or(s.Expression, metric)
}

func (t *Table) addPoints(name string, points [][]scalar) error {
	if len(t.rows)+len(points) > maxLines {
		return errTooManyPoints
	}
	for _, p := range points {
		if len(p) != 2 || parseEpoch(string(p[0])).IsZero() {
			return row{index: len(t.rows)}.Errorf("it is not an epoch time and a value; %s", wantedReplies)
		}
		cells := []string{name, parseEpoch(string(p[0])).UTC().Format(time.RFC3339Nano), string(p[1])}
		t.rows = append(t.rows, row{Row: textfile.Row{Cells: cells}})
	}
	return nil
}
