package query

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is what a Node stands for.
type Kind int

// The kinds of Node.
const (
	// Other is a string, a bare word, a list of tags, or text that Datadog's grammar may not have.
	Other Kind = iota
	Number
	// Metric is such as sum:hits{env:prod} by {host}.as_rate().
	Metric
	// Call is a function with its arguments. Plain parentheses are a Call with no name.
	Call
	// Operation joins two Args. A leading sign has an empty first one.
	Operation
)

// Node is a query, or a part of one.
type Node struct {
	Kind Kind
	// Text is the part as it was written. It begins at start in the whole query.
	Text  string
	start int
	// Name is a metric's or a function's name, or an operator.
	Name string
	Args []*Node

	// Aggregator is empty where a metric leaves it to Datadog, which takes avg.
	Aggregator string
	// Filter and By are a metric's, with their braces, or empty.
	Filter, By string
	Methods    []Method
}

// Method is such as .rollup(sum, 60).
type Method struct{ Name, Args string }

// All yields the node and then all that are within it, in the order of the text.
func (n *Node) All(yield func(*Node) bool) { n.walk(yield) }

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Args, func(arg *Node) bool { return !arg.walk(yield) })
}

// Metrics yields the metrics in the order of the text.
func (n *Node) Metrics(yield func(*Node) bool) {
	n.walk(func(part *Node) bool { return part.Kind != Metric || yield(part) })
}

// Calls reports whether the node is a call of one of these functions, with an argument.
func (n *Node) Calls(names ...string) bool {
	return n.Kind == Call && len(n.Args) > 0 && slices.Contains(names, n.Name)
}

// IsList reports whether commas join several queries.
func (n *Node) IsList() bool { return n.Kind == Operation && n.Name == "," }

// Contains reports whether the node, or one within it, satisfies a test.
func (n *Node) Contains(test func(*Node) bool) bool {
	return !n.walk(func(part *Node) bool { return !test(part) })
}

// has reports whether a method is there, with one of these as its first argument if any are given.
func (n *Node) has(method string, firstArguments ...string) bool {
	return slices.ContainsFunc(n.Methods, func(m Method) bool {
		first, _, _ := strings.Cut(m.Args, ",")
		return m.Name == method && (len(firstArguments) == 0 || slices.Contains(firstArguments, strings.TrimSpace(first)))
	})
}

// width is that of a node's last rollup that states one, or 0.
func (n *Node) width() (width time.Duration) {
	for _, m := range n.Methods {
		if m.Name != "rollup" || strings.Count(m.Args, ",") > 1 { // a third argument aligns a calendar's interval
			continue
		}
		// 27 bits are four years, and leave room for sums of a few widths.
		if seconds, err := strconv.ParseUint(strings.TrimSpace(m.Args[strings.LastIndexByte(m.Args, ',')+1:]), 10, 27); err == nil {
			width = time.Duration(seconds) * time.Second
		}
	}
	return width
}

// Formula writes a whole query as the v2 API takes it: with a name, which name
// chooses, in place of each metric. Only functions and arithmetic remain.
func (n *Node) Formula(name func(metric string) string) string {
	var formula strings.Builder
	written := 0
	for metric := range n.Metrics {
		at := metric.start - n.start
		formula.WriteString(n.Text[written:at] + name(metric.Text))
		written = at + len(metric.Text)
	}
	return formula.String() + n.Text[written:]
}
