package fakedatadog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// termPattern matches aggregator:metric{filter} by {tags}.
	termPattern   = regexp.MustCompile(`(?:(\w+):)?([A-Za-z][\w.]*)\s*\{([^{}]*)\}(?:\s*by\s*\{([^{}]*)\})?`)
	rollupPattern = regexp.MustCompile(`\.rollup\(([^()]*)\)`)
	// Only a percentile can aggregate across series but not over time.
	percentilePattern = regexp.MustCompile(`^p\d+$`)
	keywordPattern    = regexp.MustCompile(`(?i)(^|[\s()])(AND|OR|NOT|IN)[\s(]`)
	inListPattern     = regexp.MustCompile(`(?i)\sIN\s*\([^()]*\)`)
)

// query is the part of a query that shapes its reply. In a formula, the first
// metric and the first rollup stand for all.
type query struct {
	aggregator string
	metric     string
	filter     string
	groupBy    []string
	// rollupMethod combines the points of a bucket.
	rollupMethod string
	// rollupSeconds is the width of a bucket, or 0 for the default.
	rollupSeconds int64

	asCount, asRate bool
	// weighted counts a source by the part of a bucket for which it reported.
	weighted bool
	// interpolates is false where the query turns off the carrying forward of gauges.
	interpolates bool
	fillsZeros   bool
}

// methodFor returns how the reports in one bucket are combined.
func (q query) methodFor(metricType Type) string {
	if metricType == Count && q.asRate || metricType != Gauge && q.asCount && q.rollupMethod == "" {
		return "sum"
	}
	return q.rollupMethod
}

// splitBatch splits at top-level commas, and reports whether all brackets and
// quotes are balanced.
func splitBatch(batch string) (queries []string, balanced bool) {
	var awaited []byte // Closing characters, innermost last.
	start := 0
	balanced = true
	for i, char := range []byte(batch) {
		var innermost byte
		if len(awaited) > 0 {
			innermost = awaited[len(awaited)-1]
		}
		switch opening := strings.IndexByte(`({['"`, char); {
		case len(awaited) > 0 && char == innermost:
			awaited = awaited[:len(awaited)-1]
		case innermost == '\'' || innermost == '"':
		case opening >= 0:
			awaited = append(awaited, `)}]'"`[opening])
		case char == ')' || char == '}' || char == ']':
			balanced = false
		case char == ',' && len(awaited) == 0:
			queries = append(queries, strings.TrimSpace(batch[start:i]))
			start = i + 1
		}
	}
	return append(queries, strings.TrimSpace(batch[start:])), balanced && len(awaited) == 0
}

// matchesOf returns what a test may call a query, most specific first: its
// text, then each of its metrics.
func matchesOf(text string) []string {
	matches := []string{text}
	for _, term := range termPattern.FindAllStringSubmatch(text, -1) {
		matches = append(matches, term[2])
	}
	return matches
}

func parseQuery(text string) (query, error) {
	if _, balanced := splitBatch(text); !balanced {
		return query{}, errors.New("unbalanced brackets or quotes")
	}
	terms := termPattern.FindAllStringSubmatch(text, -1)
	if len(terms) == 0 {
		return query{}, errors.New("expected a metric with a filter")
	}
	for _, term := range terms {
		if err := errors.Join(checkAggregator(term[1]), checkFilter(term[3])); err != nil {
			return query{}, err
		}
	}

	first := terms[0]
	q := query{aggregator: first[1], metric: first[2], filter: first[3], groupBy: splitList(first[4])}
	has := func(part string) bool { return strings.Contains(text, part) }
	q.asCount, q.asRate, q.weighted = has(".as_count()"), has(".as_rate()"), has(".weighted()")
	q.interpolates = !has(".fill(null") && !has(".fill(zero")
	q.fillsZeros = has("default_zero(") || has(".fill(zero")
	if rollup := rollupPattern.FindStringSubmatch(text); rollup != nil {
		for _, argument := range splitList(rollup[1]) {
			if seconds, err := strconv.ParseInt(argument, 10, 32); err == nil && seconds > 0 {
				q.rollupSeconds = seconds
			} else if slices.Contains(methods, argument) {
				q.rollupMethod = argument
			} else {
				return query{}, fmt.Errorf("unknown rollup argument %q", argument)
			}
		}
	}
	return q, nil
}

func checkAggregator(name string) error {
	if name == "" || slices.Contains(methods, name) || percentilePattern.MatchString(name) {
		return nil
	}
	return fmt.Errorf("unknown aggregator %q", name)
}

func checkFilter(filter string) error {
	if strings.TrimSpace(filter) == "" {
		return errors.New("empty filter")
	}
	if keywordPattern.MatchString(filter) && strings.ContainsAny(inListPattern.ReplaceAllString(filter, ""), ",!") {
		return fmt.Errorf("filter %q mixes symbols with keywords", filter)
	}
	return nil
}

func splitList(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
