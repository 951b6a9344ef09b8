package recommend

import (
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// PastScales returns the history that belongs to a Recommendation, newest first.
func (r *Recommender) PastScales(namespace, name string) []recommendationv1alpha1.Scale {
	ref, view := refOf(namespace, name), r.Inputs.Autoscalers
	if stock, exists := view.HPAs.Get(namespace, ref.Name); exists && ref == stock.Ref() {
		return r.Scales.Of(stock.UID)
	}
	if object, exists := view.WPAs.Get(namespace, ref.Name); exists && ref == object.Ref() {
		return r.Scales.Of(object.UID)
	}
	return nil
}
