package findings

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

var (
	// Only a lone metric is judged: a function around it may join its groups.
	groupedMetric = regexp.MustCompile(`^[\w.:]+\{([^{}]*)\} ?by ?\{([^{}]*)\}`)
	// A slash within a filter is part of a tag, and one before a constant leaves the width in.
	ratioOfMetrics  = regexp.MustCompile(`\}[^{}]*/[^{}]*\{`)
	rollupWithWidth = regexp.MustCompile(`\.rollup\([^()]*\d`)
	keyVariable     = regexp.MustCompile(`^(DD|DATADOG)_\w*(API|APP)_KEY$`)
)

// DatadogMetric lists the problems of a DatadogMetric in a file. In a cluster, its status reports them.
func DatadogMetric(query query.Summary) []Finding {
	if query.Problem != "" {
		return []Finding{InvalidSpec.Errorf("", "%s", query.Problem).At(query.ProblemField)}
	}
	var found list
	found.upperCaseTag("spec.query", Source{Summary: query})
	found.countWithoutRollup("spec.query", Source{Summary: query})
	found.openGroups(query.Text)
	for _, name := range query.Env {
		if keyVariable.MatchString(name) {
			found.add(InvalidSpec.Errorf("spec.query", "expands %s, which holds a Datadog key and is never allowed; remove it", name))
		} else {
			found.add(NeedsServerFlag.Warningf("spec.query", "expands the environment variable %s; set it in Tidemark's pod, and start Tidemark with --allow-env=%[1]s", name))
		}
	}
	// A point's age counts from the start of the newest closed bucket.
	if query.MaxAge < 2*query.Rollup {
		found.add(MaxAgeTooShort.Warningf("spec.maxAge", "allows points of %s, but with a rollup of %s the newest complete one gets %s old, so that age cannot be kept; set it to %s, or leave it out",
			seconds(query.MaxAge), seconds(query.Rollup), seconds(2*query.Rollup), seconds(3*query.Rollup)))
	}
	return found
}

func (l *list) upperCaseTag(field fields.Path, s Source) {
	if s.UpperCaseTag {
		l.add(UpperCaseTag.Warningf(field, "has a tag value with a capital, which is sent as written, but Datadog normally stores tags in lower case; "+
			"if %.300s finds no data, write its tag values in lower case", s.Text))
	}
}

// countWithoutRollup skips a ratio, in which the width cancels out.
func (l *list) countWithoutRollup(field fields.Path, s Source) {
	if !strings.Contains(s.Text, ".as_count()") || rollupWithWidth.MatchString(s.Text) || ratioOfMetrics.MatchString(s.Text) {
		return
	}
	width := time.Minute
	now := ""
	if s.Bucket > 0 {
		width, now = s.Bucket, ", now "+seconds(s.Bucket)
	}
	l.add(CountWithoutRollup.Warningf(field, "counts per bucket, and leaves the bucket's width to Datadog%s; end the query with .rollup(sum, %.0f), or use .as_rate() for a figure per second",
		now, width.Seconds()))
}

// openGroups skips a by clause that the filter narrows to one group.
func (l *list) openGroups(text string) {
	match := groupedMetric.FindStringSubmatch(text)
	if match == nil {
		return
	}
	terms := strings.Split(strings.NewReplacer(" AND ", ",", " and ", ",").Replace(match[1]), ",")
	for tag := range strings.SplitSeq(match[2], ",") {
		tag = strings.TrimSpace(tag)
		if !slices.ContainsFunc(terms, func(term string) bool {
			value, ofTag := strings.CutPrefix(strings.TrimSpace(term), tag+":")
			return ofTag && !strings.ContainsAny(value, "* ")
		}) {
			l.add(SeveralSeries.Warningf("spec.query", "gives a series for each %.200s, and is served only while there is just one; remove its by clause, or add %.200[1]s:VALUE to its filter", tag))
			return
		}
	}
}
