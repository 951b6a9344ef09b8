package query

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// metricTerm is a metric's filter, its grouping, and the modifiers that follow.
	metricTerm = regexp.MustCompile(`\{[^}]*\}(?: ?by ?\{[^}]*\})?((?: ?\.\w+\([^()]*\))*)`)
	// counting modifiers give a value that grows with the width of its bucket.
	counting = regexp.MustCompile(`\.as_count\(|\.rollup\( ?(?:sum|count)\b`)
	// differencing functions do too, and accumulating ones start again in each window.
	differencing = regexp.MustCompile(`\b(?:monotonic_)?diff\(`)
	accumulating = regexp.MustCompile(`\b(?:cumsum|integral)\(`)
	// averaged is a query of one metric that only takes the mean of each bucket.
	averaged = regexp.MustCompile(`^(\w+:[\w.-]+\{[^{}]*\}\.rollup\( ?(?:avg ?, ?)?)(\d{1,8}) ?\)$`)
	// division is all that stands between the two terms of a ratio.
	division = regexp.MustCompile(`^[) ]*/[\w( ]*:?[\w.]*$`)
)

// Resolution is what a query says about the width of its buckets.
type Resolution struct {
	// Finest and Coarsest are of the rollups that it states, or 0 with none.
	Finest, Coarsest time.Duration
	// Open is set if a metric leaves the width to Datadog, which goes by the window.
	Open bool
}

// Widen gives a query wider buckets where they have the same mean over a minute,
// so that its history takes fewer requests. Under avg: that is the minute itself.
// Another aggregator may be a distribution's, whose value depends on the width
// beyond the 10 s in which it is reported.
func Widen(text string) string {
	parts, widest := averaged.FindStringSubmatch(text), 10
	if parts == nil {
		return text
	}
	if strings.HasPrefix(text, "avg:") {
		widest = 60
	}
	if seconds, _ := strconv.Atoi(parts[2]); seconds == 0 || seconds >= widest { // eight digits always fit
		return text
	}
	return parts[1] + strconv.Itoa(widest) + ")"
}

// ResolutionOf refuses a query whose value would have other units over a long
// window than over the short one of a refresh.
func ResolutionOf(text string) (Resolution, error) {
	var resolution Resolution
	terms, openCounts := metricTerm.FindAllStringSubmatchIndex(text, -1), 0
	for _, at := range terms {
		modifiers := text[at[2]:at[3]]
		var width time.Duration
		if clause := rollupClause.FindStringSubmatch(modifiers); clause != nil {
			seconds, _ := strconv.Atoi(clause[1]) // eight digits always fit
			width = time.Duration(seconds) * time.Second
		}
		if width == 0 {
			resolution.Open = true
			if counting.MatchString(modifiers) && !strings.Contains(modifiers, ".as_rate(") {
				openCounts++
			}
			continue
		}
		if resolution.Finest == 0 || width < resolution.Finest {
			resolution.Finest = width
		}
		resolution.Coarsest = max(resolution.Coarsest, width)
	}

	// In one count over another, the width cancels out.
	isRatio := len(terms) == 2 && openCounts == 2 && division.MatchString(text[terms[0][1]:terms[1][0]])
	switch {
	case accumulating.MatchString(text):
		return resolution, errors.New("cumsum and integral start again in each window, so their past cannot be compared with their present; use the metric itself")
	case openCounts > 0 && !isRatio, resolution.Open && differencing.MatchString(text):
		return resolution, errors.New("it counts per bucket and states no width, so its past would be in other units than its live value; " +
			"add one, such as .rollup(sum, 60), or use .as_rate(), and adjust the thresholds to match")
	}
	return resolution, nil
}
