package load

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

// extend adds a ScalingPolicy's controls, and notes those that a replay cannot honour.
func (s *Subject) extend(policy *decision.Policy, extension *unstructured.Unstructured) error {
	written, err := spec.DecodePolicy(extension)
	if err != nil {
		return err
	}
	if policy.Controls, err = spec.CompileControls(&written); err != nil {
		return err
	}
	note := func(applies bool, text string) {
		if applies {
			s.Notes = append(s.Notes, text)
		}
	}
	note(policy.PauseUp || policy.PauseDown, "its ScalingPolicy's pause holds for the whole replay")
	note(policy.CapToRoom, "placement is not replayed, so every replica finds a node")
	note(written.ScaleInProtection != nil, "scaleInProtection is not replayed, so no pod counts as busy")
	if predictive := policy.Predictive; predictive != nil {
		s.Goal = &predictive.Goal
		note(!policy.CanPredict(), "predictive needs an External metric and algorithm: average, so the watermarks decide")
		note(policy.CanPredict() && !predictive.Apply, "predictive is in mode Advise, so the watermarks decide; give -f a copy with mode: Apply to try the forecast")
	}
	return nil
}
