package query

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// perSeries are the functions that give one series for each that they get. Any
// other may join them, as count_nonzero does.
var perSeries = strings.Fields(`abs anomalies autosmooth calendar_shift ceil clamp_max clamp_min cumsum cutoff_max cutoff_min
	day_before default default_zero derivative diff dt exclude_null floor forecast hour_before int integral is_greater is_less log10 log2
	maximum minimum monotonic_diff month_before moving_rollup outliers per_hour per_minute per_second piecewise_constant pow
	robust_trend rollup round throughput timeshift trend_line week_before`)

// numberedPerSeries are such as ewma_5 and top10_max.
var numberedPerSeries = regexp.MustCompile(`^(ewma_|median_|top|bottom)\d`)

// group is a tag of a by clause. It is open unless a filter narrows it to one value.
type group struct {
	tag  string
	open bool
}

// OpenGroup returns a tag for each of whose values the query gives a series, or "".
func (n *Node) OpenGroup() string {
	groups := n.groups()
	for _, g := range groups {
		// Arithmetic keeps only the groups that both sides have.
		if g.open && !slices.Contains(groups, group{tag: g.tag}) {
			return g.tag
		}
	}
	return ""
}

func (n *Node) groups() (groups []group) {
	switch {
	case n.By != "":
		tags := n.Tags()
		mayHoldTerms := slices.ContainsFunc(tags, func(tag Tag) bool { return variable.MatchString(tag.Key) })
		for _, tag := range listed(n.By) {
			groups = append(groups, group{tag, !mayHoldTerms && Only(tags, tag) == ""})
		}
	case n.Kind == Operation, n.keepsSeries():
		for _, arg := range n.Args {
			groups = append(groups, arg.groups()...)
		}
	case n.Kind == Call && len(n.Args) > 1 && strings.HasPrefix(n.Args[len(n.Args)-1].Text, "{"): // as in max(…, {zone})
		kept := listed(n.Args[len(n.Args)-1].Text)
		return slices.DeleteFunc(n.Args[0].groups(), func(g group) bool { return !slices.Contains(kept, g.tag) })
	}
	return groups
}

// keepsSeries reports whether a call gives several series for several.
func (n *Node) keepsSeries() bool {
	if n.Calls("top", "bottom", "top_offset") {
		return len(n.Args) > 1 && n.Args[1].Text != "1"
	}
	return n.Calls("") || n.Calls(perSeries...) || n.Kind == Call && numberedPerSeries.MatchString(n.Name)
}

// checkGrouped refuses a query unless it groups by exactly one tag.
func (n *Node) checkGrouped() error {
	var tags []string
	for metric := range n.Metrics {
		if metric.By != "" {
			tags = append(tags, listed(metric.By)...)
		}
	}
	if tags = slices.Compact(tags); len(tags) != 1 || tags[0] == "" || tags[0] == "*" {
		return errors.New("it must group by exactly one tag; end it with a clause such as by {pod_name}")
	}
	return nil
}
