package loop

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/cluster"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/report"
)

// Recommendation decides afresh for one WPA, without acting.
func (l *Loop) Recommendation(namespace, name string) (*recommendationv1alpha1.Recommendation, bool) {
	wpa, exists := l.view.WPAs.Get(namespace, name)
	if !exists {
		return nil, false
	}
	recommendation := l.recommend(wpa)
	return &recommendation, true
}

// Recommendations does so for the WPAs that match, by namespace and name.
func (l *Loop) Recommendations(namespace string, selector labels.Selector) []recommendationv1alpha1.Recommendation {
	wpas := slices.DeleteFunc(l.view.WPAs.List(namespace), func(wpa *cluster.WPA) bool { return !selector.Matches(labels.Set(wpa.Labels)) })
	slices.SortFunc(wpas, func(a, b *cluster.WPA) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	recommendations := make([]recommendationv1alpha1.Recommendation, len(wpas))
	for i, wpa := range wpas {
		recommendations[i] = l.recommend(wpa)
	}
	return recommendations
}

func (l *Loop) recommend(wpa *cluster.WPA) recommendationv1alpha1.Recommendation {
	return l.evaluate(wpa, l.records.find(wpa).load()).Recommendation()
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
