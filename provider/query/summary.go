package query

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// The server's defaults, which a summary assumes since a file cannot tell of its flags.
const (
	DefaultRollup = 30 * time.Second
	DefaultMaxAge = 2 * time.Minute
)

var envVariable = regexp.MustCompile(`%%env_([\w.-]{1,96})%%`)

// Summary is what text alone tells of a Datadog query.
type Summary struct {
	// Tree has its variables unexpanded. It is nil where there is no query.
	Tree *Node
	// Problem says why the server would not send it, and what to change.
	Problem string
	// ProblemField is the field of a DatadogMetric that Problem is about.
	ProblemField fields.Path
	// TimeWindow is 0 where it is not stated.
	MaxAge, TimeWindow time.Duration
}

// SummarizeDatadogMetric checks one as a server would that has a value for every variable.
func SummarizeDatadogMetric(object *unstructured.Unstructured) Summary {
	decoded := DecodeSpec(object, standIns(writtenQuery(object)))
	return Summary{
		Tree: Parse(decoded.Query.Shown), Problem: decoded.Problem, ProblemField: decoded.ProblemField,
		MaxAge: cmp.Or(decoded.MaxAge, decoded.Query.Buckets.MaxAge(DefaultMaxAge)), TimeWindow: decoded.TimeWindow,
	}
}

// SummarizePlain checks a plain metric name with its selector.
func SummarizePlain(name string, selector *metav1.LabelSelector) Summary {
	filter, err := Filter(selector)
	if err != nil {
		return Summary{Problem: err.Error()}
	}
	text, err := Plain{Aggregator: "avg", Rollup: DefaultRollup}.Build(name, filter)
	if err != nil {
		return Summary{Problem: err.Error()}
	}
	checked := Summary{Tree: Parse(text), MaxAge: DefaultMaxAge}
	if err := CheckLabels(name, selector, text); err != nil {
		checked.Problem = err.Error()
	}
	return checked
}

// CheckGroupedTemplate checks a query, with its variables unexpanded, that is to give one series for each value of a tag.
func CheckGroupedTemplate(written string) error {
	_, err := standIns(written).CompileGrouped(written)
	return err
}

// EnvNames returns the environment variables that a query expands.
func EnvNames(text string) (names []string) {
	for _, match := range envVariable.FindAllStringSubmatch(text, MaxSize) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func standIns(written string) Variables {
	value := "x"
	if !strings.Contains(written, "{") {
		value = "{x}" // a variable may hold the filter
	}
	variables := Variables{ClusterName: "x", Env: map[string]string{}}
	for _, name := range EnvNames(written) {
		variables.Env[name] = value
	}
	return variables
}
