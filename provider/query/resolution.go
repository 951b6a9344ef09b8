package query

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

// Resolution is what a query says about the width of its buckets.
type Resolution struct {
	// Finest and Coarsest are of the rollups that it states, or 0 with none.
	Finest, Coarsest time.Duration
	// Open is set if a metric leaves the width to Datadog, which goes by the window.
	Open bool
}

// Rollup returns the bucket width that every metric of a query states, or 0.
func (n *Node) Rollup() time.Duration {
	if widths := n.widths(); !widths.Open && widths.Finest == widths.Coarsest {
		return widths.Finest
	}
	return 0
}

func (n *Node) widths() (widths Resolution) {
	widths.add(n)
	return widths
}

// add takes a rollup that follows a parenthesis for that of all the metrics within.
func (r *Resolution) add(n *Node) {
	switch width := n.width(); {
	case width > 0:
		r.Finest, r.Coarsest = min(cmp.Or(r.Finest, width), width), max(r.Coarsest, width)
	case n.Kind == Metric:
		r.Open = true
	default:
		for _, arg := range n.Args {
			r.add(arg)
		}
	}
}

// Widened gives a query wider buckets where they have the same mean over a minute,
// so that its history takes fewer requests. Under avg: that is the minute itself.
// Another aggregator may be a distribution's, whose value depends on the width
// beyond the 10 s in which it is reported.
func (n *Node) Widened() *Node {
	width, widest := n.width(), 10*time.Second
	if n.Aggregator == "avg" {
		widest = time.Minute
	}
	if n.Aggregator == "" || strings.Contains(n.Aggregator, "(") || n.By != "" || len(n.Methods) != 1 || width == 0 || width >= widest ||
		strings.Contains(n.Methods[0].Args, ",") && !n.has("rollup", "avg") {
		return n
	}
	return Parse(strings.TrimRight(strings.TrimRight(n.Text, " )"), "0123456789") + strconv.Itoa(int(widest.Seconds())) + ")")
}

var (
	errAccumulates = errors.New("cumsum and integral start again in each window, so their past cannot be compared with their present; use the metric itself")
	errOpenCount   = errors.New("it counts per bucket and states no width, so its past would be in other units than its live value; " +
		"add one, such as .rollup(sum, 60), or use .as_rate(), and adjust the thresholds to match")
)

// Resolution refuses a query whose value would have other units over a long
// window than over the short one of a refresh.
func (n *Node) Resolution() (Resolution, error) {
	switch widths := n.widths(); {
	case n.Contains(func(part *Node) bool { return part.Calls("cumsum", "integral") }):
		return widths, errAccumulates
	case n.CountsPerBucket(), widths.Open && n.Contains(func(part *Node) bool { return part.Calls("diff", "monotonic_diff") }):
		return widths, errOpenCount
	default:
		return widths, nil
	}
}

// CountsPerBucket reports whether the value depends on a bucket width that the
// query leaves to Datadog. In one count over another, the width cancels out.
func (n *Node) CountsPerBucket() bool { return n.widthPower() != 0 }

// widthPower is the power of that width by which the value grows.
func (n *Node) widthPower() (power int) {
	switch {
	case n.width() > 0:
		return 0
	case n.Kind == Metric:
		if !n.has("as_rate") && (n.has("as_count") || n.has("rollup", "sum", "count")) {
			return 1
		}
	case n.Kind == Operation && n.Name == "*":
		return n.Args[0].widthPower() + n.Args[1].widthPower()
	case n.Kind == Operation && n.Name == "/":
		return n.Args[0].widthPower() - n.Args[1].widthPower()
	}
	for _, arg := range n.Args {
		power = cmp.Or(power, arg.widthPower())
	}
	return power
}
