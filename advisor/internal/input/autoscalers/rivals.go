package autoscalers

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
)

// Rivals names the autoscalers that can scale a target, but for self, in the
// form "WPA web", "HPA web" or "DatadogPodAutoscaler web".
func (v *View) Rivals(target workload.Reference, self string) []string {
	var rivals []string
	for _, wpa := range v.WPAsOn(target) {
		if !wpa.Spec.DryRun && wpa.Invalid == nil && wpa.DeletionTimestamp == nil && "WPA "+wpa.Name != self {
			rivals = append(rivals, "WPA "+wpa.Name)
		}
	}
	for _, hpa := range v.HPAs.ByIndex(target.Namespace, byTarget, target.Key()) {
		if hpa.Target.Same(target) && "HPA "+hpa.Name != self {
			rivals = append(rivals, "HPA "+hpa.Name)
		}
	}
	for _, name := range v.podAutoscalersOn(target) {
		rivals = append(rivals, dpa.Kind+" "+name)
	}
	return rivals
}
