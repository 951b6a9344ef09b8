package query

import "regexp"

// wholeMetric is one metric with its aggregator, filter, grouping and modifiers.
var wholeMetric = regexp.MustCompile(`(?:[A-Za-z][\w.]*:)?[A-Za-z][\w.]* ?\{[^{}]*\}(?: ?by ?\{[^{}]*\}| ?\.\w+\([^()]*\))*`)

// Formula writes a checked query as the v2 API takes it: with a name, which
// name chooses, in place of each metric. Only functions and arithmetic remain.
func Formula(text string, name func(term string) string) string {
	return wholeMetric.ReplaceAllStringFunc(text, name)
}
