package spec

import (
	"errors"
	"fmt"
	"time"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// CompileControls compiles a ScalingPolicy. A part that cannot be used is
// left out and reported; the rest of the result is still valid.
func CompileControls(spec *ScalingPolicy) (decision.Controls, error) {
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
	controls.CapToRoom = spec.Placement != nil && spec.Placement.Mode == policyv1alpha1.PlacementCap
	controls.ProtectsBusyPods = spec.ScaleInProtection != nil
	var problems []error
	if spec.Predictive != nil {
		var err error
		if controls.Predictive, err = compilePredictive(spec.Predictive, spec.statesStartup); err != nil {
			problems = append(problems, fmt.Errorf("predictive is ignored, and scaling down is paused: %w", err))
		}
	}
	for _, written := range spec.Schedules {
		compiled, err := decision.CompileSchedule(written)
		if err != nil {
			problems = append(problems, fmt.Errorf("schedule %q is ignored, and scaling down is paused: %w", written.Name, err))
			continue
		}
		controls.Schedules = append(controls.Schedules, compiled)
	}
	controls.Broken = len(problems) > 0
	return controls, errors.Join(problems...)
}

// compilePredictive repeats the CRD's rules, since no API server has checked a file on disk.
func compilePredictive(written *policyv1alpha1.Predictive, statesStartup bool) (*decision.Predictive, error) {
	capacity, percent, startup := figure.Float(written.CapacityPerReplica), floatOr(written.OverloadBudgetPercent, 1), written.Startup.Duration
	switch mode := written.Mode; {
	case mode != "" && mode != policyv1alpha1.PredictiveAdvise && mode != policyv1alpha1.PredictiveApply:
		return nil, fmt.Errorf("mode is %.40q; write Advise or Apply", mode)
	case capacity <= 0 && written.CapacityPerReplica.Format != "": // only a parsed quantity has a format
		return nil, errors.New(`capacityPerReplica must be above 0; write the demand that one replica can carry, such as "100", or leave it out`)
	case percent < 0.1 || percent > 25:
		return nil, fmt.Errorf(`overloadBudgetPercent is %v; write a percentage from "0.1" to "25"`, percent)
	case startup < 0 || startup > time.Hour:
		return nil, fmt.Errorf("startup is %s; write a duration from 0s to 1h", startup)
	}
	return &decision.Predictive{
		Goal:  forecast.Goal{Capacity: capacity, Budget: percent / 100, Startup: startup},
		Apply: written.Mode == policyv1alpha1.PredictiveApply, MeasuresStartup: !statesStartup,
	}, nil
}
