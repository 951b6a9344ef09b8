package recommend

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// ExternalMetrics returns those of a WPA, or of hpa:NAME, in their order. The error carries an API status.
func (r *Recommender) ExternalMetrics(namespace, name string) ([]provider.Metric, error) {
	ref := refOf(namespace, name)
	if ref.Kind == autoscaler.KindHPA {
		stock, exists := r.Inputs.Autoscalers.HPAs.Get(namespace, ref.Name)
		if !exists {
			return nil, apierrors.NewNotFound(autoscalingv2.Resource("horizontalpodautoscalers"), ref.Name)
		}
		return stock.External, nil
	}
	object, exists := r.Inputs.Autoscalers.WPAs.Get(namespace, name)
	switch {
	case !exists:
		return nil, apierrors.NewNotFound(wpav1alpha1.Resource.GroupResource(), name)
	case object.Invalid != nil:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s is invalid: %v", ref, object.Invalid))
	}
	return object.ExternalMetrics(), nil
}

// Targets returns what each autoscaler of a namespace scales, by its name: a WPA's own, or hpa:NAME.
func (r *Recommender) Targets(namespace string) map[string]autoscalingv2.CrossVersionObjectReference {
	targets := map[string]autoscalingv2.CrossVersionObjectReference{}
	add := func(name string, target wpav1alpha1.CrossVersionObjectReference) {
		targets[name] = autoscalingv2.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name}
	}
	for _, object := range r.Inputs.Autoscalers.WPAs.List(namespace) {
		add(object.Name, object.Spec.ScaleTargetRef)
	}
	for _, stock := range r.Inputs.Autoscalers.HPAs.List(namespace) {
		add(recommendationv1alpha1.HPAPrefix+stock.Name, stock.Target.CrossVersionObjectReference)
	}
	return targets
}
