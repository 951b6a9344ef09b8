package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pasted says how a whole query is one for something else, or has a gap that
// nothing filled. Such a query finds nothing, or more than was meant.
func (n *Node) Pasted() error {
	if n.Contains((*Node).isPromQL) || !strings.Contains(n.Text, "{") && n.Contains((*Node).isPromGrouping) {
		return errors.New("it is PromQL, which Datadog does not read; write a query such as sum:METRIC{TAG:VALUE}.as_rate(), with the metric's name in Datadog")
	}
	for _, found := range n.placeholders() {
		if !found.mayBeLiteral {
			return found.refusal()
		}
	}
	if inner := n.withinMonitor(); inner != n {
		if !inner.Contains(func(part *Node) bool { return part.Kind == Metric }) {
			return errors.New("it is a monitor's query of something other than a metric, such as logs; have Datadog generate a metric from that, and query the metric")
		}
		return fmt.Errorf("it is a monitor's query, with a time window or a threshold; write only %.300s, and put the threshold in the autoscaler", inner.Text)
	}
	for metric := range n.Metrics {
		if metric.Name == "" {
			return errors.New("it has no metric name before a filter, as when a template's value is unset; write the name")
		}
	}
	return nil
}

// promRange is such as [5m].
var promRange = regexp.MustCompile(`^\[ ?(\d+[smhdw]|\$)`)

// isPromQL is true of a range, and of a filter with a matcher such as job="web".
func (n *Node) isPromQL() bool {
	if n.Kind == Other && strings.HasPrefix(n.Text, "[") {
		return promRange.MatchString(n.Text)
	}
	filter := n.Filter
	if n.Kind == Other && strings.HasPrefix(n.Text, "{") {
		filter = n.Text
	}
	key, _, _ := strings.Cut(filter, ":")
	return strings.Contains(key, "=") && strings.ContainsAny(filter, `"'`)
}

// isMonitorWindow is true of such calls as avg(last_5m) and change(sum(last_1h),last_1d).
func (n *Node) isMonitorWindow() bool {
	return slices.ContainsFunc(n.Args, func(arg *Node) bool {
		when, _, found := strings.Cut(arg.Name, "_")
		return arg.Kind == Other && found && (when == "last" || when == "next" || when == "current")
	})
}

// withinMonitor strips a monitor's comparison and its window.
func (n *Node) withinMonitor() *Node {
	if n.Kind == Operation && strings.ContainsAny(n.Name, "<>=") {
		n = n.Args[0]
	}
	if n.Kind == Operation && n.Name == ":" && n.Args[0].isMonitorWindow() {
		n = n.Args[1]
	}
	return n
}
