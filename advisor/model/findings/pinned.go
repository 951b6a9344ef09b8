package findings

import (
	"fmt"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

// Replicas are what a live decision started from and asked for.
type Replicas struct {
	Current, Proposed int32
	// Max is the maximum in force.
	Max int32
}

func (r Replicas) pinned() bool { return r.Current >= r.Max && r.Proposed > r.Current }

// pinnedAtMax takes the words for the maximum in force, which may be a schedule's.
func (l *list) pinnedAtMax(live Replicas, maximum, remedy string) {
	if remedy == "" {
		remedy = fmt.Sprintf("raise it to %d or more, or find what drives the load", live.Proposed)
	}
	l.add(PinnedAtMax.Warningf("", "%s holds the target at %d replicas while the metrics ask for %d; %s", maximum, live.Max, live.Proposed, remedy))
}

// runaway is the remedy where a mistake in a metric, and not the load, takes the replicas to the maximum. Otherwise it is "".
func (l *list) runaway(index int, alsoCauses ...Code) string {
	for _, cause := range append(alsoCauses, PercentAsRawUnits, MetricCannotMove) {
		if slices.ContainsFunc(*l, func(found Finding) bool {
			return found.Code == string(cause) && fields.Metric(index).Contains(found.Field)
		}) {
			return fmt.Sprintf("the cause is %s in %s, so mend that: a higher maximum would be reached too", cause, fields.Metric(index))
		}
	}
	return ""
}

func (l *list) pinnedByBounds(minimum, maximum int32) {
	if minimum == maximum {
		l.add(PinnedAtMax.Warningf("spec.maxReplicas", "is %d, as is the minimum, so no metric can change anything; raise it above %[1]d, or lower minReplicas", maximum))
	}
}
