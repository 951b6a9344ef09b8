// Package querycheck lends the provider's checks of queries to code that must
// not link Datadog's client. It is no API for other programs.
package querycheck

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadogmetric"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// The server's defaults, which a file cannot tell of.
const (
	defaultRollup = 30 * time.Second
	defaultMaxAge = 2 * time.Minute
)

var envVariable = regexp.MustCompile(`%%env_([\w.-]{1,96})%%`)

// Query is what text alone tells of a Datadog query.
type Query struct {
	// Text has its variables unexpanded.
	Text string
	// Problem says why the server would not send it, and what to change.
	Problem string
	// Rollup is 0 where it is not stated.
	Rollup, MaxAge time.Duration
	// UpperCaseTag is true if a tag value has a capital, which Datadog does not normally store.
	UpperCaseTag bool
	// Env names the environment variables that it expands.
	Env []string
}

func describe(text string) Query {
	return Query{Text: text, Rollup: query.Rollup(text), MaxAge: defaultMaxAge, UpperCaseTag: query.HasUpperCaseTag(text), Env: envNames(text)}
}

// DatadogMetric checks one as a server would that has a value for every variable.
func DatadogMetric(document manifest.Document) Query {
	spec, _ := document.Object.Object["spec"].(map[string]any)
	written, _ := spec["query"].(string)
	decoded := datadogmetric.Decode(document.Object, standIns(written)).Spec
	checked := describe(decoded.Query.Shown)
	checked.Problem, checked.MaxAge = decoded.Problem, cmp.Or(decoded.MaxAge, decoded.Buckets.MaxAge(defaultMaxAge))
	return checked
}

// Plain checks a plain metric name with its selector.
func Plain(name string, selector *metav1.LabelSelector) Query {
	filter, err := query.Filter(selector)
	if err != nil {
		return Query{Problem: err.Error()}
	}
	text, err := query.Plain{Aggregator: "avg", Rollup: defaultRollup}.Build(name, filter)
	if err != nil {
		return Query{Problem: err.Error()}
	}
	checked := describe(text)
	if err := query.CheckLabels(name, selector, text); err != nil {
		checked.Problem = err.Error()
	}
	return checked
}

// Grouped checks a query that is to give one series for each value of a tag.
func Grouped(written string) error {
	compiled, err := standIns(written).Compile(written)
	if err != nil {
		return err
	}
	return query.CheckGrouped(compiled.Sent)
}

func envNames(text string) (names []string) {
	for _, match := range envVariable.FindAllStringSubmatch(text, query.MaxSize) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func standIns(written string) query.Variables {
	value := "x"
	if !strings.Contains(written, "{") {
		value = "{x}" // a variable may hold the filter
	}
	variables := query.Variables{ClusterName: "x", Env: map[string]string{}}
	for _, name := range envNames(written) {
		variables.Env[name] = value
	}
	return variables
}
