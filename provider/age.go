package provider

import (
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// explainAge is for a point that is too old although no refresh has failed.
func (p *Provider) explainAge(from source, result *store.Result, point store.Point, now time.Time) *Failure {
	if from.isOutdated(point) {
		return from.stale("", point.LastSeen.Sub(point.Start), point.Width)
	}
	if result.Slowed.Failed() {
		return p.explain(from, result.Slowed)
	}
	return failf(ReasonStale, "%s: the value of %s expired before its next refresh, which was last done %s ago; raise %s, or --grace-period",
		staleObject, from, now.Sub(point.LastSeen).Round(time.Second), from.maxAgeSetting())
}

func (s source) stale(preamble string, lag, bucketWidth time.Duration) *Failure {
	fragment := outdatedResult
	if s.fromObject {
		fragment = staleObject + ", with an " + outdatedResult
	}
	// The lag grows by a bucket before the next one appears, and delays vary.
	enough := (lag + max(bucketWidth, lag/4)).Truncate(time.Minute) + time.Minute
	remedy := fmt.Sprintf("set %s to %s", s.maxAgeSetting(), enough)
	if s.maxAge >= lag {
		remedy = fmt.Sprintf("set spec.timeWindow and --max-window to at least %s", enough)
	}
	return failf(ReasonStale, "%s for %s: %sits newest complete point is %s old, where the maximum age is %s; if the metric arrives late, %s",
		fragment, s, preamble, lag.Round(time.Second), s.maxAge, remedy)
}

func (s source) maxAgeSetting() string {
	switch {
	case s.fromObject:
		return "spec.maxAge"
	case s.key.Grouped:
		return "--max-age"
	}
	return "--max-age (or a DatadogMetric's maxAge)"
}
