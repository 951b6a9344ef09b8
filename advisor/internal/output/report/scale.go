package report

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// maxRecordedText keeps a long error from Datadog out of every record.
const maxRecordedText = 400

// Scale renders an applied decision for the WPA's history and the log.
func (r *Report) Scale() recommendationv1alpha1.Scale {
	scale := recommendationv1alpha1.Scale{
		Time: metav1.NewTime(r.Now), From: r.Decision.Current, To: r.Decision.Recommended, Ready: r.Decision.Ready, DryRun: r.Spec.DryRun,
		Metrics: r.recommendationMetrics(), Steps: r.recommendationSteps(),
	}
	if !scale.DryRun {
		scale.Manager = statusqueue.FieldManager
	}
	return Shortened(scale)
}

// Shortened cuts a scale's long texts, in place.
func Shortened(scale recommendationv1alpha1.Scale) recommendationv1alpha1.Scale {
	for i := range scale.Metrics {
		metric := &scale.Metrics[i]
		metric.Name, metric.Query, metric.Error = shorten(metric.Name), shorten(metric.Query), shorten(metric.Error)
	}
	for i := range scale.Steps {
		scale.Steps[i].Message = shorten(scale.Steps[i].Message)
	}
	return scale
}

func shorten(text string) string {
	if len(text) <= maxRecordedText {
		return text
	}
	return strings.ToValidUTF8(text[:maxRecordedText], "") + "…"
}
