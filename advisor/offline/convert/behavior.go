package convert

import (
	"cmp"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
)

const (
	// syncSeconds is how often the HPA's controller decides.
	syncSeconds = 15
	// lagSeconds is how long any Datadog metric takes to show a scale.
	lagSeconds = 60
	// maxDownPercent is the most that a WPA accepts.
	maxDownPercent = 99
	// cautiousDownPercent is a WPA's default.
	cautiousDownPercent = 20
)

// pace is a WPA's limit factor and forbidden window in one direction.
type pace struct {
	percent float64
	seconds int32
	// pods is set where the HPA's limit was a number of pods.
	pods int32
}

func (c *converter) convertBehavior() {
	up, down := c.upPace(), c.downPace()
	upDelay, downDelay := int32(c.policy.Up.Window/time.Second), int32(c.policy.Down.Window/time.Second)
	if c.spec.Algorithm == "absolute" {
		up.seconds, down.seconds = max(up.seconds, lagSeconds), max(down.seconds, lagSeconds)
	}
	// A WPA's delay does not apply to converging. It is also shared between metrics, so one that
	// is always low uses it up for all. In both cases the forbidden window replaces it.
	sharedDelay := downDelay > 0 && len(c.spec.Metrics) > 1
	if sharedDelay || c.spec.ConvergeTowardsWatermark != "" {
		down.seconds = max(down.seconds, downDelay)
	}
	if sharedDelay && down.percent > cautiousDownPercent {
		down = pace{percent: cautiousDownPercent, seconds: down.seconds}
		c.note("a scale down removes at most %d%% at a time: a WPA's delay counts from when any metric fell, so it may follow a brief dip of another", cautiousDownPercent)
	}
	c.spec.ScaleUpLimitFactor, c.spec.ScaleDownLimitFactor = decimal(up.percent, 15), decimal(down.percent, 15)
	c.spec.UpscaleForbiddenWindowSeconds, c.spec.DownscaleForbiddenWindowSeconds = up.seconds, down.seconds
	c.spec.UpscaleDelayAboveWatermarkSeconds, c.spec.DownscaleDelayBelowWatermarkSeconds = upDelay, downDelay

	c.notePace("scaleUp", c.policy.Up, up, "minReplicas, and more above")
	c.notePace("scaleDown", c.policy.Down, down, "maxReplicas, and fewer below")
	if !c.policy.HasBehavior && *c.spec.MinReplicas < 2 {
		c.note("from 1 replica the WPA goes to 2 where the HPA could go to 4; raise scaleUpLimitFactor if that is too slow")
	}
	if (upDelay > 0 && up.percent > 0) || (downDelay > 0 && down.percent > 0) {
		c.note("stabilization windows are now delays, after which the WPA follows the latest value, not the most cautious one of the window; " +
			"`kubectl wpa backtest` compares the two on your history")
	}
}

// upPace converts a Pods policy to a percentage of minReplicas, so that the WPA is never slower than the HPA.
func (c *converter) upPace() pace {
	return selected(c.policy.Up, c.pacesOf(c.policy.Up, *c.spec.MinReplicas))
}

// downPace converts a Pods policy to a percentage of maxReplicas, so that the WPA is never faster than the HPA.
func (c *converter) downPace() pace {
	paces := c.pacesOf(c.policy.Down, c.spec.MaxReplicas)
	for i, p := range paces {
		if p.pods > 0 && p.percent > 1 && c.largestStep(p) > float64(p.pods) {
			paces[i].percent--
		}
	}
	chosen := selected(c.policy.Down, paces)
	if c.policy.Down.Select == autoscalingv2.MinChangePolicySelect { // every policy must hold
		chosen = slices.MinFunc(paces, func(a, b pace) int { return cmp.Compare(a.percent, b.percent) })
		for _, p := range paces {
			chosen.seconds = max(chosen.seconds, p.seconds)
		}
	}
	chosen.percent = min(chosen.percent, maxDownPercent)
	return chosen
}

func (c *converter) largestStep(p pace) float64 {
	return math.Floor(p.percent * float64(c.spec.MaxReplicas) / 100)
}

// pacesOf returns a pace for each HPA policy. A Pods policy becomes a percentage of replicas.
func (c *converter) pacesOf(rules hpa.Rules, replicas int32) []pace {
	switch {
	case rules.Select == autoscalingv2.DisabledPolicySelect:
		return []pace{{seconds: syncSeconds}}
	case !c.policy.HasBehavior:
		return []pace{{percent: 100, seconds: syncSeconds}}
	}
	var paces []pace
	for _, rate := range rules.Rates {
		p := pace{percent: float64(rate.Value), seconds: max(rate.PeriodSeconds, syncSeconds)}
		if rate.Type == autoscalingv2.PodsScalingPolicy {
			p.pods, p.percent = rate.Value, math.Ceil(100*float64(rate.Value)/float64(replicas))
		}
		// Either is one replica at a time, which 1 says without looking like a multiplier.
		if p.pods == 1 || c.largestStep(p) < 2 {
			p.percent = 1
		}
		paces = append(paces, p)
	}
	return paces
}

// selected returns the pace that the HPA's selectPolicy would choose over time.
func selected(rules hpa.Rules, paces []pace) pace {
	bySpeed := func(a, b pace) int { return cmp.Compare(a.percent/float64(a.seconds), b.percent/float64(b.seconds)) }
	if rules.Select == autoscalingv2.MinChangePolicySelect {
		return slices.MinFunc(paces, bySpeed)
	}
	// Beside a percentage, a number of pods only helps small counts along.
	if percentages := slices.DeleteFunc(slices.Clone(paces), func(p pace) bool { return p.pods > 0 }); len(percentages) > 0 {
		paces = percentages
	}
	return slices.MaxFunc(paces, bySpeed)
}

func (c *converter) notePace(direction string, rules hpa.Rules, chosen pace, exactAt string) {
	if chosen.percent == 0 {
		return
	}
	if len(rules.Rates) > 1 {
		c.note("of the %d policies of behavior.%s, a WPA has room for one, now %v%% every %ds; change %[2]sLimitFactor if another matters more",
			len(rules.Rates), direction, chosen.percent, chosen.seconds)
	}
	switch {
	case chosen.pods > 0 && chosen.percent == 1 && c.largestStep(chosen) > float64(chosen.pods):
		c.note("the Pods policy of behavior.%s is now 1%%, which is more from %d replicas; lower %[1]sLimitFactor if that is too fast", direction, 100*(chosen.pods+1))
	case chosen.pods > 1:
		c.note("the %d pods of behavior.%s are now %v%% every %ds, which is about as many at %s; set %[2]sLimitFactor for your usual count",
			chosen.pods, direction, chosen.percent, chosen.seconds, exactAt)
	}
	if len(rules.Rates) == 1 && chosen.pods <= 1 && chosen.percent < maxDownPercent && chosen.seconds > max(rules.Rates[0].PeriodSeconds, syncSeconds) {
		c.note("behavior.%s now allows a step every %ds, not %ds; shorten the forbidden window if that is too slow", direction, chosen.seconds, rules.Rates[0].PeriodSeconds)
	}
}
