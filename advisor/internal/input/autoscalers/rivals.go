package autoscalers

import (
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// Rivals returns the other autoscalers that can scale a target.
func (v *View) Rivals(target workload.Reference, self autoscaler.Ref) (rivals findings.Rivals) {
	add := func(ref autoscaler.Ref) {
		if ref != self {
			rivals.Names, rivals.Count = append(rivals.Names, ref.String()), rivals.Count+1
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
