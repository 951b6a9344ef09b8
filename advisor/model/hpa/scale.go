package hpa

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// ScaledSince reports whether the status is that of a pass that scaled, and that an earlier status did not show.
func (s Status) ScaledSince(earlier Status) bool {
	return s.rescaled && s.Measured != s.Desired && !s.LastScale.IsZero() &&
		(!earlier.rescaled || !s.LastScale.Equal(earlier.LastScale) || s.Measured != earlier.Measured || s.Desired != earlier.Desired)
}

// ScaledByOtherSince reports whether the controller found another count than it had left.
func (s Status) ScaledByOtherSince(earlier Status) (from, to int32, changed bool) {
	from, to = earlier.Replicas(), s.Measured
	// A pass that fails may leave an old count in place, and a scale whose status was not seen explains a new one.
	comparable := s.Written && earlier.Written && s.Failure.Reason == "" && earlier.Failure.Reason == ""
	return from, to, comparable && from != to && (s.ScaledSince(earlier) || !s.rescaled && s.LastScale.Equal(earlier.LastScale))
}

// Scale explains the scale that the status shows, from the values that the controller wrote with it.
func (s Status) Scale(policy Policy) recommendationv1alpha1.Scale {
	var replayed recommendationv1alpha1.Recommendation
	live := Live{Policy: policy, Status: s, Target: AllReady(s.Measured), Readings: make([]*Reading, len(policy.Metrics))}
	decided := live.Recommend(&replayed, s.LastScale)

	scale := recommendationv1alpha1.Scale{Time: metav1.NewTime(s.LastScale), From: s.Measured, To: s.Desired}
	if s.Measured >= policy.Min && s.Measured <= policy.Max { // otherwise the controller reads no metric
		scale.Metrics = replayed.Metrics
	}
	scale.Steps = slices.DeleteFunc(replayed.Steps, func(step recommendationv1alpha1.Step) bool { return step.Reason == string(MayBeHeld) })
	if decided.Recommended != s.Desired {
		scale.Steps = append(scale.Steps[:1], recommendationv1alpha1.Step{
			Reason: string(AsReported), From: scale.Steps[0].To, To: s.Desired,
			Message: fmt.Sprintf("the controller chose %d; it also counts earlier proposals and scales, and pods that are unready or have no sample", s.Desired),
		})
	}
	return scale
}
