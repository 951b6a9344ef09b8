package spec

import (
	"errors"
	"fmt"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/schedule"
)

// CompileControls compiles a ScalingPolicy. A schedule that cannot be used is
// left out and reported; the result holds all the same.
func CompileControls(spec *policyv1alpha1.ScalingPolicySpec) (decision.Controls, error) {
	var controls decision.Controls
	if pause := spec.Pause; pause != nil {
		controls.PauseUp, controls.PauseDown = pause.ScaleUp, pause.ScaleDown
	}
	if fallback := spec.Fallback; fallback != nil {
		controls.FallbackAfter, controls.FallbackReplicas = fallback.After.Duration, fallback.Replicas
	}
	if spec.ScaleToZero != nil {
		controls.ZeroAfter = spec.ScaleToZero.After.Duration
	}
	var problems []error
	for _, written := range spec.Schedules {
		compiled, err := schedule.New(written)
		if err != nil {
			problems = append(problems, fmt.Errorf("schedule %q is ignored, and scaling down is paused: %w", written.Name, err))
			continue
		}
		controls.Schedules = append(controls.Schedules, compiled)
	}
	controls.Broken = len(problems) > 0
	return controls, errors.Join(problems...)
}
