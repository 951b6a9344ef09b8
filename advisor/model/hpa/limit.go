package hpa

import (
	"fmt"
	"math"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// allowance is how far one direction's rules let a scale go, bounds aside.
type allowance struct {
	replicas int32
	rate     autoscalingv2.HPAScalingPolicy // the one selected, if any
}

// reach sets Lowest and Highest.
func (d *decider) reach() (up, down allowance) {
	up.replicas = roundUp(max(2*float64(d.Current), 4))
	if d.policy.HasBehavior {
		up, down = d.allowed(&d.policy.Up, +1), d.allowed(&d.policy.Down, -1)
	}
	bound := func(replicas int32) int32 { return min(max(replicas, d.policy.Min), d.policy.Max) }
	d.Lowest, d.Highest = bound(down.replicas), bound(up.replicas)
	return up, down
}

// allowed counts each policy from the replicas at the start of its period. sign is the direction.
func (d *decider) allowed(rules *Rules, sign float64) allowance {
	chosen, chosenChange := allowance{replicas: d.Current}, 0.0
	if rules.Select == autoscalingv2.DisabledPolicySelect {
		return chosen
	}
	for i, rate := range rules.Rates {
		start := float64(d.history.replicasBefore(seconds(rate.PeriodSeconds), d.Current, d.clock))
		end := start + sign*float64(rate.Value)
		if rate.Type == autoscalingv2.PercentScalingPolicy { // rounded away from the start, so that it always moves
			end = sign * math.Ceil(sign*start*(1+sign*float64(rate.Value)/100))
		}
		change := max(sign*(end-float64(d.Current)), 0)
		if i == 0 || (change > chosenChange) == (rules.Select == autoscalingv2.MaxChangePolicySelect) {
			chosen, chosenChange = allowance{roundUp(float64(d.Current) + sign*change), rate}, change
		}
	}
	return chosen
}

// limit keeps one scale within the policies and the bounds.
func (d *decider) limit() {
	if d.Recommended == d.Current {
		return
	}
	up, down := d.reach()
	switch wanted := d.Recommended; {
	case wanted > d.Highest && up.replicas < d.policy.Max:
		d.step(decision.ScaleUpLimit, d.Highest, func() string { return d.describeAllowance("scaleUp", up) })
	case wanted > d.Highest:
		d.step(decision.TooManyReplicas, d.Highest, d.describeMax)
	case wanted < d.Lowest && down.replicas > d.policy.Min:
		d.step(decision.ScaleDownLimit, d.Lowest, func() string { return d.describeAllowance("scaleDown", down) })
	case wanted < d.Lowest:
		d.step(decision.TooFewReplicas, d.Lowest, d.describeMin)
	}
}

func (d *decider) describeAllowance(direction string, allowed allowance) string {
	switch rate := allowed.rate; {
	case !d.policy.HasBehavior:
		return "without spec.behavior, one scale may double the count or reach 4"
	case rate.Type == autoscalingv2.PercentScalingPolicy:
		return fmt.Sprintf("behavior.%s allows %d%% in %s", direction, rate.Value, seconds(rate.PeriodSeconds))
	case rate.Type == autoscalingv2.PodsScalingPolicy:
		return fmt.Sprintf("behavior.%s allows a change of %d in %s", direction, rate.Value, seconds(rate.PeriodSeconds))
	}
	return "behavior." + direction + ".selectPolicy is Disabled"
}
