package findings

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// cloud is a provider whose metrics Datadog fetches every few minutes.
type cloud struct {
	name string
	// delay is the least that Datadog documents, and maxAge covers the most, with one more fetch.
	delay, maxAge time.Duration
}

// clouds are by the first word of their metrics' names.
var clouds = map[string]cloud{
	"aws":   {"AWS", 10 * time.Minute, 30 * time.Minute},
	"gcp":   {"Google Cloud", 7 * time.Minute, 15 * time.Minute},
	"azure": {"Azure", 4 * time.Minute, 10 * time.Minute},
}

// latestMetric returns the metric that arrives last, or nil if none is a cloud's.
func latestMetric(n *query.Node) (latest *query.Node, from cloud) {
	switch {
	case n.Calls("timeshift", "calendar_shift", "hour_before", "day_before", "week_before", "month_before"): // which make old points look new
		return nil, cloud{}
	case n.Kind == query.Metric && !strings.Contains(n.Name, ".enhanced."): // those come straight from the function
		first, _, _ := strings.Cut(n.Name, ".")
		if from, found := clouds[first]; found {
			return n, from
		}
	}
	for _, arg := range n.Args {
		if metric, its := latestMetric(arg); its.delay > from.delay {
			latest, from = metric, its
		}
	}
	return latest, from
}

func (l *list) lateCloudMetric(field fields.Path, s Source) {
	metric, from := latestMetric(s.Tree)
	if metric == nil || s.MaxAge == 0 { // which an invalid DatadogMetric has
		return
	}
	// A point's age counts from the start of its bucket.
	age, enough, buckets := from.delay, from.maxAge, ""
	if width := s.Tree.Buckets().Widest; width > query.DefaultRollup {
		age, enough, buckets = from.delay+width, max(from.maxAge, from.delay+3*width), ", in buckets of "+seconds(width)
	}
	limit, allowed := "maxAge", s.MaxAge
	if s.MaxAge > age && s.TimeWindow > 0 {
		limit, allowed = "timeWindow", max(s.TimeWindow, usualWindow)
	}
	if allowed > age {
		return
	}
	remedy := fmt.Sprintf("set the DatadogMetric's spec.%s to %.0fm", limit, enough.Minutes())
	if s.Plain {
		remedy = fmt.Sprintf("use a DatadogMetric with maxAge: %.0fm and the query %.300s", enough.Minutes(), s.Tree.Text)
	}
	l.add(MaxAgeTooShort.Warningf(field, "reads %.200s, which %s normally delivers %.0f minutes late or more%s, but its %s is %s, so no point is new enough; %s",
		metric.Name, from.name, from.delay.Minutes(), buckets, limit, seconds(allowed), remedy))
}
