package findings

import (
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// usualRefresh is the default of --refresh-period.
	usualRefresh = 30 * time.Second
	// usualWindow is the default of --window. A maxAge up to it is a precaution, not a statement of lateness.
	usualWindow = 5 * time.Minute
	// Every Datadog metric lags this much, and both autoscalers' defaults cope.
	usualLag = time.Minute
	// A node whose clock is off by this much has no working time service.
	notableSkew = 10 * time.Second
)

// Source is what is known of the Datadog query behind an External metric. The
// zero value is for any other metric, and for one of which nothing is known.
type Source struct {
	query.Summary
	// Plain is true for a metric name with a selector, and false for a DatadogMetric.
	Plain bool
	// Live is true in a cluster, where a metric with a value has a Bucket and an Age.
	Live        bool
	Bucket, Age time.Duration
	// NoData is set where Datadog has no recent point for the query, or rejects it.
	NoData bool
	// Skew is how far Datadog's clock is ahead of Tidemark's.
	Skew time.Duration
	// Waivers are a live DatadogMetric's, and cover what is found in its query.
	Waivers Waivers
}

// lag is how long a scale takes to show in the metric, and how that is known.
func (s Source) lag() (time.Duration, string) {
	switch {
	case s.Live:
		// A point ages by a bucket and a refresh before the next replaces it. Whole
		// minutes keep the message from changing with every read.
		if late := (s.Age - s.Bucket - usualRefresh).Truncate(time.Minute); late > s.Bucket {
			return late, "arrives at least " + seconds(late) + " late"
		}
		return s.Bucket, "has buckets of " + seconds(s.Bucket)
	case s.Tree == nil:
		return 0, ""
	case s.MaxAge > max(usualWindow, 3*s.Tree.Rollup()):
		return s.MaxAge, "may be " + seconds(s.MaxAge) + " old, by its maxAge"
	case s.Tree.Rollup() > usualRefresh:
		return s.Tree.Rollup(), "has buckets of " + seconds(s.Tree.Rollup())
	}
	return usualRefresh, "is refreshed every " + seconds(usualRefresh) + " by default"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.0fs", d.Seconds()) }

// source applies the rules for a metric's query, which are the same for WPAs and HPAs. In a
// file, a DatadogMetric has findings of its own.
func (l *list) source(index int, name string, s Source) {
	if s.Problem == "" && (s.Tree == nil || !s.Plain && !s.Live) {
		return
	}
	field := fields.Metric(index)
	if s.Skew.Abs() >= notableSkew && !l.has(ClockSkew) {
		side := "ahead of"
		if s.Skew < 0 {
			side = "behind"
		}
		l.add(ClockSkew.Warningf(field, "is timed by Datadog's clock, which is %s %s Tidemark's; that is allowed for, but check the time service of Tidemark's node",
			seconds(s.Skew.Abs()), side))
	}
	var found list
	switch {
	case s.Problem != "":
		found.add(InvalidMetric.Errorf(field, "cannot be served: %s", s.Problem))
	case s.NoData && found.pasted(field, s.Tree):
	default:
		if s.Plain && s.Tree.Filter == "{*}" {
			found.add(UnscopedMetric.Warningf(field, "has no selector, so %.200s spans the whole Datadog organisation, other clusters included; "+
				"add tags such as env and service to its matchLabels", name))
		}
		found.query(field, s)
	}
	l.add(s.Waivers.Filter(found)...)
}

// averagedTwice takes the setting that divides by the pods, and the one that would not.
func (l *list) averagedTwice(field fields.Path, s Source, target Target, divides, instead string) {
	if !s.isMean(target) {
		return
	}
	total := "make the query a total, with sum:"
	if s.Plain {
		total = "put a total in a DatadogMetric, such as sum:" + s.Tree.Name + s.Tree.Filter
	}
	l.add(AveragedTwice.Warningf(field, "is %.300s, which is already a figure for one pod or request, and %s divides it by the pods again, so there are too few replicas; "+
		"use %s, or %.400s", s.Tree.Text, divides, instead, total))
}
