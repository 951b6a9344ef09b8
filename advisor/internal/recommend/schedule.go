package recommend

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

const (
	codeScheduleDoesNotFit   = "ScheduleDoesNotFit"
	codeScheduleLeavesNoRoom = "ScheduleLeavesNoRoom"

	scheduleNotice = 24 * time.Hour
)

// describeSchedules sets the next schedule, and warns of each minimum within a day
// that cannot be met or grown from. lowest and highest are the autoscaler's own bounds.
// It reads the Recommendation's placement, so that must be set first.
func (r *Recommender) describeSchedules(ref autoscaler.Ref, lowest, highest int32, out *recommendationv1alpha1.Recommendation) {
	describeUpcoming(ref.Kind, r.Inputs.Autoscalers.PolicyFor(ref).Controls, lowest, highest, r.Clock.Now(), out)
}

func describeUpcoming(kind autoscaler.Kind, controls decision.Controls, lowest, highest int32, now time.Time, out *recommendationv1alpha1.Recommendation) {
	warned := map[string]bool{}
	for _, period := range controls.Upcoming(lowest, highest, now) {
		remedy := "set a higher maxReplicas in the schedule"
		if kind == autoscaler.KindHPA { // whose controller keeps its own bounds
			period.Min, period.Max, remedy = max(period.Min, lowest), highest, "raise the HPA's maxReplicas"
		}
		if out.NextSchedule == nil {
			out.NextSchedule = &recommendationv1alpha1.NextSchedule{
				Name: period.Name, From: metav1.NewTime(period.From), Until: metav1.NewTime(period.Until),
				MinReplicas: min(period.Min, period.Max), MaxReplicas: period.Max,
			}
		}
		if period.MinSchedule != "" && !warned[period.MinSchedule] && period.From.Sub(now) <= scheduleNotice {
			before := len(out.Findings)
			checkMinimum(period, remedy, out)
			warned[period.MinSchedule] = len(out.Findings) > before
		}
	}
}

func checkMinimum(period decision.Upcoming, raiseMax string, out *recommendationv1alpha1.Recommendation) {
	check := func(limit int32, cause, remedy string) {
		asks := fmt.Sprintf("from %s, schedule %q asks for at least %d replicas", period.From.UTC().Format(time.RFC3339), period.MinSchedule, period.Min)
		switch {
		case period.Min > limit:
			warn(out, codeScheduleDoesNotFit, fmt.Sprintf("%s, but %s; %s", asks, cause, remedy))
		case period.Min == limit:
			warn(out, codeScheduleLeavesNoRoom, fmt.Sprintf("%s, and %s, so load can add none; %s", asks, cause, remedy))
		}
	}
	check(period.Max, fmt.Sprint("the maximum is then ", period.Max), raiseMax)
	if room := out.Placement; room != nil && room.Schedulable != nil && room.LimitedBy != "" {
		check(*room.Schedulable, fmt.Sprintf("only %d fit today, limited by %s", *room.Schedulable, room.LimitedBy), roomRemedy(placement.Limit(room.LimitedBy)))
	}
}
