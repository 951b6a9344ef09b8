package fakedatadog

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// conditionPattern matches key:value or key IN (values), either of them negated.
	conditionPattern = regexp.MustCompile(`(!|NOT )?([\w./-]+)(?::([^,() ]+)| (NOT )?IN \(([^()]*)\))`)
	// groupingPattern matches a filter that is more than a list of conditions.
	groupingPattern = regexp.MustCompile(`(?i)\bOR\b|\(`)
)

// matching returns the sources that pass a filter. It judges only the tags that
// some source has, so that a test need not state the rest, and no filter with OR or brackets.
func matching(filter string, sources []Series) []Series {
	if groupingPattern.MatchString(inListPattern.ReplaceAllString(filter, "")) {
		return sources
	}
	passing := sources
	for _, condition := range conditionPattern.FindAllStringSubmatch(filter, -1) {
		key, values, negated := condition[2]+":", splitList(condition[3]+condition[5]), condition[1]+condition[4] != ""
		has := func(source Series, patterns ...string) bool {
			return slices.ContainsFunc(source.Tags, func(tag string) bool {
				value, found := strings.CutPrefix(tag, key)
				return found && slices.ContainsFunc(patterns, func(pattern string) bool {
					matches, _ := path.Match(pattern, value) // a malformed pattern matches nothing
					return matches
				})
			})
		}
		if slices.ContainsFunc(sources, func(source Series) bool { return has(source, "*") }) {
			passing = slices.DeleteFunc(slices.Clone(passing), func(source Series) bool { return has(source, values...) == negated })
		}
	}
	return passing
}
