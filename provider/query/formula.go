package query

import "regexp"

// metricName has its aggregator, which may take a threshold, as count(v: v<1) does.
// Only after an aggregator can a hyphen be told from a minus.
const metricName = `(?:[A-Za-z][\w.]*(?:\([^(){}]*\))? ?: ?[A-Za-z][\w.-]*|[A-Za-z][\w.]*)`

// wholeMetric is one metric with its filter, grouping and modifiers.
var wholeMetric = regexp.MustCompile(metricName + ` ?\{[^{}]*\}(?: ?by ?\{[^{}]*\}| ?\.\w+\([^()]*\))*`)

// Formula writes a checked query as the v2 API takes it: with a name, which
// name chooses, in place of each metric. Only functions and arithmetic remain.
func Formula(text string, name func(term string) string) string {
	return wholeMetric.ReplaceAllStringFunc(text, name)
}
