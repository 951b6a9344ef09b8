package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	notInNames = regexp.MustCompile(`[^A-Za-z0-9.]+`)
	// listOrQuotation is where a filter's commas and words are no operators. Its group keeps a list's IN.
	listOrQuotation = regexp.MustCompile(`(?i)(\sIN)\s*\([^()]*\)|"[^"]*"`)
	wordOperator    = regexp.MustCompile(`(?i)[\s{(),](AND|OR|NOT|IN)[\s(]`)
	symbolOperator  = regexp.MustCompile(`,|[{(\s]!`)
	// spacedTags is how Datadog's search for logs and traces joins two tags.
	spacedTags = regexp.MustCompile(`:[^\s,:]+ [!-]?[\w.@/-]+:`)
	// knownAggregator takes any with a threshold or a variable.
	knownAggregator = regexp.MustCompile(`^(|avg|sum|min|max|count|stddev|histogram|p\d+(\.\d+)?)$|\(|%%`)
	// lostPart is a hyphen that joins nothing, as in web- or -prod. A negative number has none.
	lostPart = regexp.MustCompile(`^-[A-Za-z]|[^-]-$`)
)

// ImpossibleName returns the first metric name that Datadog cannot have stored, and
// the name that it would store in its place, where that can be told.
func (n *Node) ImpossibleName() (name, stored string) {
	for metric := range n.Metrics {
		name := metric.Name
		if name == "" || strings.Contains(name, "%%") || isLetter(rune(name[0])) && consistsOf(name, "_.") && len(name) <= maxMetricName {
			continue
		}
		if !isLetter(rune(name[0])) || strings.ContainsAny(name, "*?:") || strings.HasSuffix(name, " by") || len(name) > maxMetricName {
			return name, ""
		}
		return name, notInNames.ReplaceAllString(name, "_")
	}
	return "", ""
}

// Misspelling says which aggregator or tag value looks wrong, or is "". Any data from the query disproves it.
func (n *Node) Misspelling() string {
	for metric := range n.Metrics {
		if !knownAggregator.MatchString(metric.Aggregator) {
			return fmt.Sprintf("has the aggregator %.40q; write avg, sum, min or max, or for a distribution count or a percentile such as p95", metric.Aggregator)
		}
		for _, tag := range metric.Tags() {
			if i := slices.IndexFunc(tag.Values, lostPart.MatchString); i >= 0 {
				return fmt.Sprintf("has the tag %.200q, which seems to lack a part, as when a template's value is unset; complete it, or write * for any text", tag.Key+":"+tag.Values[i])
			}
		}
	}
	return ""
}

// Doubt says what is odd about a query that Datadog may yet accept, or is "". A few
// integrations do report tags with no value, so a gap is no reason to refuse one.
func (n *Node) Doubt() string {
	if found := n.placeholders(); len(found) > 0 {
		return fmt.Sprintf("has %.80s in a tag, which may be a variable or a placeholder that nothing fills in here; write the tag as Datadog shows it", found[0].text)
	}
	for part := range n.All {
		if part.hasGap() {
			return fmt.Sprintf("has a gap in %.200s, as when a template's value is unset; fill it in", part.Text)
		}
		if part.isPromGrouping() || part.Kind == Other && part.Text == "by" {
			return fmt.Sprintf("has %.200s, as PromQL would; write by {TAG} straight after the metric's filter", part.Text)
		}
		if bare := part.unfilteredOperand(); bare != nil {
			return fmt.Sprintf("has %.200s, which has no filter, as the name of a query in a dashboard's formula has none; write the whole query, such as sum:METRIC{TAG:VALUE}", bare.Text)
		}
		if part.Calls("") && part.Args[0].withinMonitor() != part.Args[0] {
			return fmt.Sprintf("has %.200s, as a monitor would; put the threshold in the autoscaler", part.Text)
		}
		terms := listOrQuotation.ReplaceAllString(part.Filter, "$1 ")
		if spacedTags.MatchString(terms) {
			return fmt.Sprintf("has only a space between two tags in the filter %.200s, as a search for logs would; write a comma or AND", part.Filter)
		}
		if strings.Contains(terms, ":(") {
			return fmt.Sprintf("has a tag's values in parentheses in the filter %.200s, as a search for logs would; write TAG IN (A, B)", part.Filter)
		}
		if wordOperator.MatchString(terms) && symbolOperator.MatchString(terms) {
			return fmt.Sprintf("has AND, OR, NOT or IN beside a comma or a ! in the filter %.200s, which Datadog rejects; write AND for each comma, and NOT for each !", part.Filter)
		}
		for _, tag := range part.Tags() {
			switch {
			case tag.Key == "" || slices.ContainsFunc(tag.Values, func(value string) bool { return strings.Trim(value, `"'`) == "" }):
				return fmt.Sprintf("has the tag %.80q with an empty name or value, as when a template's value is unset; fill it in, or remove the tag", tag.Key+":"+strings.Join(tag.Values, ","))
			case strings.Contains(tag.Key, "="):
				return fmt.Sprintf("has an = in the filter %.200s, as PromQL would; write TAG:VALUE, or !TAG:VALUE to exclude", part.Filter)
			case slices.ContainsFunc(tag.Values, func(value string) bool { return strings.HasPrefix(value, "<") || strings.HasPrefix(value, "[") }):
				return fmt.Sprintf("has what may be a placeholder in the filter %.200s; write the value in its place", part.Filter)
			}
		}
	}
	// A variable may hold the operator, and what stands within a call is left to its function.
	if n.Kind == Operation && n.Name == "" && !variable.MatchString(n.Text) {
		return fmt.Sprintf("has two parts with no operator between them, in %.200s; write one query such as sum:METRIC{TAG:VALUE}, with no other text", n.Text)
	}
	return ""
}

// hasGap reports whether an operand, an argument, an item of a list or a part of a name is missing.
func (n *Node) hasGap() bool {
	inList := func(list string) bool { return list != "" && slices.Contains(listed(list), "") }
	if n.Kind == Operation {
		return n.Args[1].Text == "" || n.Args[0].Text == "" && (n.Name == "*" || n.Name == "/")
	}
	return inList(n.Filter) || inList(n.By) || slices.ContainsFunc(n.Methods, func(m Method) bool { return inList(m.Args) }) ||
		n.Kind == Metric && (strings.Contains(n.Name, "..") || strings.HasSuffix(n.Name, "."))
}

// unfilteredOperand returns a term of arithmetic that is only a name, or nil.
func (n *Node) unfilteredOperand() *Node {
	if n.Kind != Operation || !strings.ContainsAny(n.Name, "+-*/") {
		return nil
	}
	for _, arg := range n.Args {
		if (arg.Kind == Other || arg.Kind == Metric) && arg.Filter == "" && isMetricName(arg.Name) {
			return arg
		}
	}
	return nil
}

func (n *Node) isPromGrouping() bool { return n.Calls("by", "without") }
