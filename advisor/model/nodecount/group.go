// Package nodecount works out how many nodes a group needs, by the arithmetic of
// Amazon ECS managed scaling. It is pure: no client, clock or logger.
package nodecount

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
)

const (
	largestStep   = 10_000
	defaultWarmup = 5 * time.Minute
)

// Group is a valid CapacityProvider spec with its defaults applied.
type Group struct {
	Selector         labels.Selector
	Target           int64 // percent, 1 to 100
	MinStep, MaxStep int64
	Warmup           time.Duration
}

// Compile checks a spec. It does not count on the CRD's validation, which cannot check labels.
func Compile(spec *v1alpha1.CapacityProviderSpec) (Group, error) {
	selector, err := metav1.LabelSelectorAsSelector(&spec.NodeSelector)
	if err != nil {
		return Group{}, fmt.Errorf("correct spec.nodeSelector: %w", err)
	}
	group := Group{
		Selector: selector, Target: int64(cmp.Or(spec.TargetCapacity, 100)), Warmup: defaultWarmup,
		MinStep: int64(cmp.Or(spec.MinimumScalingStepSize, 1)), MaxStep: int64(cmp.Or(spec.MaximumScalingStepSize, largestStep)),
	}
	if spec.InstanceWarmupPeriod != nil {
		group.Warmup = spec.InstanceWarmupPeriod.Duration
	}
	switch {
	case group.Target < 1 || group.Target > 100:
		return Group{}, errors.New("set spec.targetCapacity to a percentage from 1 to 100")
	case group.MinStep < 1 || group.MinStep > group.MaxStep || group.MaxStep > largestStep:
		return Group{}, errors.New("set spec.minimumScalingStepSize and maximumScalingStepSize from 1 to 10000, the minimum no higher than the maximum")
	case group.Warmup < 0:
		return Group{}, errors.New("set spec.instanceWarmupPeriod to 0s or more")
	}
	return group, nil
}

// Reservation is 100 × needed / present. With no node present it is ECS's 200
// if any is needed, and otherwise 100.
func Reservation(needed, present int64) float64 {
	switch {
	case present > 0:
		return 100 * float64(needed) / float64(present)
	case needed > 0:
		return 200
	}
	return 100
}

// desired is the fewest nodes whose reservation is within the target. An empty
// group's is 100, so a lower target keeps one node even when none is needed.
func (g Group) desired(needed int64) int64 {
	if needed == 0 && g.Target < 100 {
		return 1
	}
	return divideUp(100*needed, g.Target)
}

// step leads from present towards desired. As in ECS, the step sizes apply only to scaling out.
func (g Group) step(present, desired int64) int64 {
	if desired > present {
		return min(max(desired-present, g.MinStep), g.MaxStep)
	}
	return desired - present
}

func divideUp(dividend, divisor int64) int64 { return (dividend + divisor - 1) / divisor }
