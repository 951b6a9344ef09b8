package findings

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// PastSchedules lists the schedules of a ScalingPolicy that will never be in force again.
func PastSchedules(schedules []decision.ScheduledBounds, now time.Time) (found []Finding) {
	for _, schedule := range schedules {
		if until := schedule.Until(); !until.IsZero() && !now.Before(until) {
			found = append(found, ScheduleInThePast.Warningf("spec.schedules", "of the ScalingPolicy has %.63q, which ended at %s; correct its dates, or remove it",
				schedule.Name, until.UTC().Format(time.RFC3339)))
		}
	}
	return found
}
