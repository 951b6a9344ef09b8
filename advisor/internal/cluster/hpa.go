package cluster

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/workload"
	"github.com/tidemark-autoscaler/tidemark/internal/watch"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// HPA is what is kept of a HorizontalPodAutoscaler.
type HPA struct {
	metav1.ObjectMeta
	Target   workload.Reference
	External []provider.Metric
}

func trimHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *HPA {
	kept := &HPA{ObjectMeta: watch.Identity(hpa), Target: workload.Reference{Namespace: hpa.Namespace}}
	target := hpa.Spec.ScaleTargetRef
	kept.Target.APIVersion, kept.Target.Kind, kept.Target.Name = target.APIVersion, target.Kind, target.Name
	for _, metric := range hpa.Spec.Metrics {
		if external := metric.External; external != nil {
			kept.External = append(kept.External, provider.Metric{Namespace: hpa.Namespace, Name: external.Metric.Name, Selector: external.Metric.Selector})
		}
	}
	return kept
}
