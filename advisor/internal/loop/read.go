package loop

import (
	"slices"
	"sort"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
)

// Recommendation decides afresh for one WPA or, as hpa:NAME, one HPA, without acting.
func (l *Loop) Recommendation(namespace, name string) (*recommendationv1alpha1.Recommendation, bool) {
	if name, isHPA := strings.CutPrefix(name, recommendationv1alpha1.HPAPrefix); isHPA {
		autoscaler, exists := l.view.HPAs.Get(namespace, name)
		if !exists {
			return nil, false
		}
		recommendation := l.recommendHPA(autoscaler)
		l.detailHPA(autoscaler, &recommendation)
		return &recommendation, true
	}
	wpa, exists := l.view.WPAs.Get(namespace, name)
	if !exists {
		return nil, false
	}
	e := l.evaluate(wpa, l.records.find(wpa).load())
	recommendation := l.recommend(e)
	l.detail(e, &recommendation)
	return &recommendation, true
}

// detail adds what costs too much to work out for a list.
func (l *Loop) detail(e *evaluation, recommendation *recommendationv1alpha1.Recommendation) {
	recommendation.History = l.journal.Scales(e.wpa.UID)
	l.detailPlacement(e, recommendation)
}

// Recommendations decides afresh for the autoscalers that match, by namespace and name.
func (l *Loop) Recommendations(namespace string, selector labels.Selector) []recommendationv1alpha1.Recommendation {
	wpas, hpas := matching(l.view.WPAs.List(namespace), selector), matching(l.view.HPAs.List(namespace), selector)
	recommendations := make([]recommendationv1alpha1.Recommendation, 0, len(wpas)+len(hpas))
	for _, wpa := range wpas {
		recommendations = append(recommendations, l.recommend(l.evaluate(wpa, l.records.find(wpa).load())))
	}
	for _, autoscaler := range hpas {
		recommendations = append(recommendations, l.recommendHPA(autoscaler))
	}
	// By index, since a Recommendation is too large to copy for each comparison.
	sort.Slice(recommendations, func(i, j int) bool {
		a, b := &recommendations[i], &recommendations[j]
		return a.Namespace < b.Namespace || a.Namespace == b.Namespace && a.Name < b.Name
	})
	return recommendations
}

func (l *Loop) recommend(e *evaluation) recommendationv1alpha1.Recommendation {
	recommendation := e.Recommendation()
	recommendation.Findings = append(recommendation.Findings, l.findings(e)...)
	return recommendation
}

func matching[T metav1.Object](objects []T, selector labels.Selector) []T {
	return slices.DeleteFunc(objects, func(object T) bool { return !selector.Matches(labels.Set(object.GetLabels())) })
}

// Reports yields each WPA's latest report. A follower yields none, so that
// sums over replicas stay right.
func (l *Loop) Reports(yield func(*report.Report) bool) {
	if l.config.Gate.Following() {
		return
	}
	for _, record := range l.records.all() {
		if latest := record.load().latest; latest != nil && !yield(latest) {
			return
		}
	}
}
