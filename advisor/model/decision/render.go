package decision

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

var positions = [...]recommendationv1alpha1.Position{
	Unknown: recommendationv1alpha1.PositionUnknown,
	Below:   recommendationv1alpha1.PositionBelow,
	Within:  recommendationv1alpha1.PositionWithin,
	Above:   recommendationv1alpha1.PositionAbove,
}

// NewRecommendation returns a Recommendation that identifies a WPA or an HPA, and holds no decision yet.
func NewRecommendation(name string, kind schema.GroupVersionKind, autoscaler *metav1.ObjectMeta, target recommendationv1alpha1.TargetReference) recommendationv1alpha1.Recommendation {
	return recommendationv1alpha1.Recommendation{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: autoscaler.Namespace, Name: name, Labels: maps.Clone(autoscaler.Labels),
			CreationTimestamp: autoscaler.CreationTimestamp, UID: autoscaler.UID + "-recommendation",
			// Without an owner, tools that track objects by label would take this for one of theirs, and prune it.
			OwnerReferences: []metav1.OwnerReference{{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: autoscaler.Name, UID: autoscaler.UID}},
		},
		Autoscaler: recommendationv1alpha1.AutoscalerReference{Kind: kind.Kind, Name: autoscaler.Name},
		Target:     target,
	}
}

// Render returns the step as the Recommendation API shows it.
func (s Step) Render() recommendationv1alpha1.Step {
	return recommendationv1alpha1.Step{Reason: string(s.Reason), From: s.From, To: s.To, Message: s.Message}
}

// Render returns the position as the Recommendation API shows it.
func (p Position) Render() recommendationv1alpha1.Position { return positions[p] }

// Remark adds a step that leaves the recommended count as it is.
func Remark(out *recommendationv1alpha1.Recommendation, reason Reason, message string) {
	out.Steps = append(out.Steps, Step{reason, out.Replicas.Recommended, out.Replicas.Recommended, message}.Render())
}
