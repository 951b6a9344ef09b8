package autoscalers

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// Rivals names the other autoscalers that can scale a target, as in "HPA web".
func (v *View) Rivals(target workload.Reference, self autoscaler.Ref) (rivals []string) {
	add := func(ref autoscaler.Ref) {
		if ref != self {
			rivals = append(rivals, ref.String())
		}
	}
	for _, wpa := range v.WPAsOn(target) {
		if !wpa.Spec.DryRun && wpa.Invalid == nil && wpa.DeletionTimestamp == nil {
			add(wpa.Ref())
		}
	}
	for _, hpa := range v.HPAs.ByIndex(target.Namespace, byTarget, target.Key()) {
		if hpa.Target.Same(target) {
			add(hpa.Ref())
		}
	}
	for _, name := range v.podAutoscalersOn(target) {
		add(autoscaler.Ref{Kind: autoscaler.KindDPA, Namespace: target.Namespace, Name: name})
	}
	return rivals
}
