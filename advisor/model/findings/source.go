package findings

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	// usualRefresh is the default of --refresh-period.
	usualRefresh = 30 * time.Second
	// A maxAge up to the default window is a precaution, not a statement of lateness.
	cautiousMaxAge = 5 * time.Minute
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
	// Skew is how far Datadog's clock is ahead of Tidemark's.
	Skew time.Duration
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
	case s.Text == "":
		return 0, ""
	case s.MaxAge > max(cautiousMaxAge, 3*s.Rollup):
		return s.MaxAge, "may be " + seconds(s.MaxAge) + " old, by its maxAge"
	case s.Rollup > usualRefresh:
		return s.Rollup, "has buckets of " + seconds(s.Rollup)
	}
	return usualRefresh, "is refreshed every " + seconds(usualRefresh) + " by default"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.0fs", d.Seconds()) }

// filterAndMethods ends a query of one metric, such as {env:prod}.as_rate().
const filterAndMethods = `\{[^{}]*\}(?:\.\w+\([^()]*\))*$`

var (
	// A sum of requests that arrive, which is the same however many pods answer them.
	trafficTotal = regexp.MustCompile(`^sum:[\w.]+\.(hits|requests|request_count|requests?_per_s\w*|requests[._](count|total|rate))` + filterAndMethods)
	// These do fall when pods are added.
	symptom = regexp.MustCompile(`pending|queue|wait|active|flight|error|fail|reject|drop|throttl|slow|status|code|5xx`)
)

// total names what a query sums, if more pods do not lower that.
func (s Source) total() string {
	switch {
	case !strings.HasPrefix(s.Text, "sum:"):
	case podUsage.MatchString(s.Text):
		return "what all pods use"
	case trafficTotal.MatchString(s.Text) && !symptom.MatchString(s.Text):
		return "requests"
	}
	return ""
}

// source applies the rules for a metric's query, which are the same for WPAs and HPAs. In a
// file, a DatadogMetric has findings of its own.
func (l *list) source(index int, name string, s Source) {
	if s.Problem == "" && !s.Plain && !s.Live {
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
	switch {
	case s.Problem != "":
		l.add(InvalidMetric.Errorf(field, "cannot be served: %s", s.Problem))
	case !s.Plain:
		l.countWithoutRollup(field, s)
	case strings.Contains(s.Text, "{*}"):
		l.add(UnscopedMetric.Warningf(field, "has no selector, so %.200s spans the whole Datadog organisation, other clusters included; "+
			"add tags such as env and service to its matchLabels", name))
	default:
		l.upperCaseTag(field, s)
	}
}
