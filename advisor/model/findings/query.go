package findings

import (
	"regexp"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

var keyVariable = regexp.MustCompile(`^(DD|DATADOG)_\w*(API|APP)_KEY$`)

// DatadogMetric lists the problems of a DatadogMetric in a file. In a cluster, the autoscalers that read it have them.
func DatadogMetric(summary query.Summary) []Finding {
	var found list
	if summary.Problem != "" {
		if !found.pasted("spec.query", summary.Tree) {
			found.add(InvalidSpec.Errorf("", "%s", summary.Problem).At(summary.ProblemField))
		}
		return found
	}
	found.query("spec.query", Source{Summary: summary})
	for _, name := range query.EnvNames(summary.Tree.Text) {
		if keyVariable.MatchString(name) {
			found.add(InvalidSpec.Errorf("spec.query", "expands %s, which holds a Datadog key and is never allowed; remove it", name))
		} else {
			found.add(NeedsServerFlag.Warningf("spec.query", "expands the environment variable %s; set it in Tidemark's pod, and start Tidemark with --allow-env=%[1]s", name))
		}
	}
	// A point's age counts from the start of the newest closed bucket.
	if rollup := summary.Tree.Rollup(); summary.MaxAge < 2*rollup && !found.has(MaxAgeTooShort) {
		found.add(MaxAgeTooShort.Warningf("spec.maxAge", "allows points of %s, but with a rollup of %s the newest complete one gets %s old, so that age cannot be kept; set it to %s, or leave it out",
			seconds(summary.MaxAge), seconds(rollup), seconds(2*rollup), seconds(3*rollup)))
	}
	return found
}

// GroupedQuery lists the problems of a ScalingPolicy's query for the pods that are busy.
func GroupedQuery(field fields.Path, written string) []Finding {
	if err := query.CheckGroupedTemplate(written); err != nil {
		return []Finding{InvalidPolicy.Errorf(field, "cannot be used, so every pod counts as busy: %v", err)}
	}
	var found list
	tree := query.Parse(strings.Join(strings.Fields(written), " "))
	found.spelling(field, tree)
	found.doubted(field, tree)
	return found
}

func (l *list) pasted(field fields.Path, tree *query.Node) bool {
	err := tree.Pasted()
	if err != nil {
		l.add(PastedQuery.Errorf(field, "cannot be used: %v", err))
	}
	return err != nil
}

func (l *list) doubted(field fields.Path, tree *query.Node) {
	if doubt := tree.Doubt(); doubt != "" {
		l.add(PastedQuery.Warningf(field, "%s", doubt))
	}
}

// query applies the rules for a query that the server sends.
func (l *list) query(field fields.Path, s Source) {
	if !s.Live || s.NoData { // a value disproves these
		l.spelling(field, s.Tree)
		l.lateCloudMetric(field, s)
	}
	if s.Plain {
		return
	}
	l.doubted(field, s.Tree)
	l.countWithoutRollup(field, s)
	if tag := s.Tree.OpenGroup(); tag != "" {
		l.add(SeveralSeries.Warningf(field, "gives a series for each %.200s, and is served only while there is just one; remove its by clause, or add %.200[1]s:VALUE to its filter", tag))
	}
}

func (l *list) spelling(field fields.Path, tree *query.Node) {
	switch name, stored := tree.ImpossibleName(); {
	case stored != "":
		l.add(ImpossibleMetricName.Warningf(field, "names the metric %.200q, but Datadog's names have only ASCII letters, digits, '_' and '.', so it would find no data; write %.200s", name, stored))
	case name != "":
		l.add(ImpossibleMetricName.Warningf(field, "names the metric %.200q, but Datadog's names start with a letter, have up to 200 letters, digits, '_' and '.', "+
			"and are followed by a filter; copy the name from Datadog's metrics explorer", name))
	}
	if misspelling := tree.Misspelling(); misspelling != "" {
		l.add(MisspeltValue.Warningf(field, "%s", misspelling))
	}
	if tree.HasUpperCaseTag() {
		l.add(UpperCaseTag.Warningf(field, "has a tag value with a capital, which is sent as written, but Datadog normally stores tags in lower case; "+
			"if %.300s finds no data, write its tag values in lower case", tree.Text))
	}
}

func (l *list) countWithoutRollup(field fields.Path, s Source) {
	if !s.Tree.CountsPerBucket() {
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
