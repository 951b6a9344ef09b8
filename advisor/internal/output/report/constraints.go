package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func (r *Report) constraints() *recommendationv1alpha1.Constraints {
	if !r.decided() {
		return nil
	}
	decided := &r.Decision
	lowest, highest := decided.Reach(&r.Policy)
	up := direction(highest, decided.UpOpens, r.Policy.Up.Delay, r.History.AboveSince)
	down := direction(lowest, decided.DownOpens, r.Policy.Down.Delay, r.History.BelowSince)
	switch {
	case decided.Current == 0: // waking waits for nothing
		up = recommendationv1alpha1.Direction{Limit: highest}
	case decided.ZeroIsNext(&r.Policy, r.History):
		down = direction(0, decided.DownOpens, r.Policy.ZeroAfter, r.History.IdleSince)
	}
	up.HeldBy, down.HeldBy = decided.UpHeldBy(&r.Policy), decided.DownHeldBy(&r.Policy, r.History)
	if up.HeldBy == "" && down.HeldBy != "" {
		down.HeldBy += r.describeComingFallback()
	}
	up.HeldBy, down.HeldBy = cmp.Or(up.HeldBy, r.Unapplied.Message), cmp.Or(down.HeldBy, r.Unapplied.Message)
	return &recommendationv1alpha1.Constraints{
		MinReplicas: decided.Min, MaxReplicas: decided.Max, Schedules: slices.Clone(decided.Schedules), LastScaleTime: optionalStamp(r.History.LastScale),
		ScaleUp: up, ScaleDown: down,
	}
}

func direction(limit int32, opens time.Time, delay time.Duration, asked time.Time) recommendationv1alpha1.Direction {
	return recommendationv1alpha1.Direction{Limit: limit, NotBefore: optionalStamp(opens), DelaySeconds: int32(delay / time.Second), AskedSince: optionalStamp(asked)}
}

// describeComingFallback tells of a move that no step shows until it is made.
func (r *Report) describeComingFallback() string {
	floor := min(r.Policy.FallbackReplicas, r.Decision.Max)
	if r.History.FailingSince.IsZero() || floor <= r.Decision.Recommended {
		return ""
	}
	due := r.History.FailingSince.Add(r.Policy.FallbackAfter)
	return fmt.Sprintf("; if a metric still fails at %s, the fallback raises the count to %d", due.UTC().Format(time.RFC3339), floor)
}

func optionalStamp(moment time.Time) *metav1.Time {
	if moment.IsZero() {
		return nil
	}
	return new(stamp(moment))
}
