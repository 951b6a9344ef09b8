// Package recommend is the advisor's read side: Recommendations, and the values
// that HPAs are served. It works on any replica, and changes nothing.
package recommend

import (
	"context"
	"slices"
	"sort"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/scalingpolicy"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller/wpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/scalehistory"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Provider answers requests to the external metrics API.
type Provider interface {
	Serve(context.Context, provider.Metric, provider.Choice) (provider.Sample, error)
}

// Recommender is safe for concurrent use.
type Recommender struct {
	Inputs   *input.Inputs
	WPAs     *wpa.Controller
	Policies *scalingpolicy.Controller
	Scales   *scalehistory.History
	Provider Provider
	Clock    clock.PassiveClock
}

// refOf reads the name of a Recommendation: a WPA's own, or hpa:NAME.
func refOf(namespace, name string) autoscaler.Ref {
	if name, isHPA := strings.CutPrefix(name, recommendationv1alpha1.HPAPrefix); isHPA {
		return autoscaler.Ref{Kind: autoscaler.KindHPA, Namespace: namespace, Name: name}
	}
	return autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: name}
}

// Recommendation decides afresh for one autoscaler. It also has what costs too
// much to work out for a list: placement, and coming schedules.
func (r *Recommender) Recommendation(namespace, name string) (*recommendationv1alpha1.Recommendation, bool) {
	ref, view := refOf(namespace, name), r.Inputs.Autoscalers
	if stock, exists := view.HPAs.Get(namespace, ref.Name); exists && ref == stock.Ref() {
		recommendation := r.ForHPA(stock)
		if target, err := r.Inputs.Workloads.Get(stock.Target); err == nil {
			describeRoom(r.Inputs.RoomFor(target, false), &recommendation)
		}
		if stock.Invalid == nil {
			r.describeSchedules(ref, stock.Policy.Min, stock.Policy.Max, &recommendation)
		}
		waive(&recommendation, stock.Waivers)
		return &recommendation, true
	}
	if object, exists := view.WPAs.Get(namespace, ref.Name); exists && ref == object.Ref() {
		explained := r.WPAs.Explain(object)
		recommendation := r.forWPA(object, explained)
		r.describeWPARoom(object, explained, &recommendation)
		if object.Invalid == nil {
			r.describeSchedules(ref, object.Policy.Min, object.Policy.Max, &recommendation)
		}
		waive(&recommendation, object.Waivers)
		return &recommendation, true
	}
	return nil, false
}

// Recommendations decides afresh for the autoscalers that match, by namespace and name.
func (r *Recommender) Recommendations(namespace string, selector labels.Selector) []recommendationv1alpha1.Recommendation {
	wpas, hpas := matching(r.Inputs.Autoscalers.WPAs.List(namespace), selector), matching(r.Inputs.Autoscalers.HPAs.List(namespace), selector)
	recommendations := make([]recommendationv1alpha1.Recommendation, 0, len(wpas)+len(hpas))
	for _, object := range wpas {
		recommendations = append(recommendations, r.forWPA(object, r.WPAs.Explain(object)))
	}
	for _, stock := range hpas {
		recommendations = append(recommendations, r.ForHPA(stock))
	}
	// By index, since a Recommendation is too large to copy for each comparison.
	sort.Slice(recommendations, func(i, j int) bool {
		a, b := &recommendations[i], &recommendations[j]
		return a.Namespace < b.Namespace || a.Namespace == b.Namespace && a.Name < b.Name
	})
	return recommendations
}

func (r *Recommender) forWPA(object *autoscalers.WPA, explained wpa.Explanation) recommendationv1alpha1.Recommendation {
	recommendation := explained.Recommendation()
	if object.Invalid == nil {
		recommendation.Findings = append(recommendation.Findings, findings.Render(r.wpaFindings(object, explained)...)...)
	}
	waive(&recommendation, object.Waivers)
	return recommendation
}

func matching[T metav1.Object](objects []T, selector labels.Selector) []T {
	return slices.DeleteFunc(objects, func(object T) bool { return !selector.Matches(labels.Set(object.GetLabels())) })
}
