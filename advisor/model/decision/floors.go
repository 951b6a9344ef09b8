package decision

import "fmt"

// protectBusyPods stops a scale down at the pods that still have work.
func (d *decider) protectBusyPods() {
	protection := d.seen.Protection
	if protection == nil {
		return
	}
	// A busy pod also rules out zero, and so brings the minimum back.
	floor := protection.Floor
	if floor > 0 {
		floor = max(floor, d.Min)
	}
	if floor = min(floor, d.Current); d.Recommended < floor {
		d.step(ScaleInProtection, floor, protection.Message)
	}
}

// fallBack raises replicas to the floor at once, when a metric has failed for long enough.
func (d *decider) fallBack() {
	floor, failing := min(d.policy.FallbackReplicas, d.Max), d.failingMetric()
	if floor <= d.Recommended || failing < 0 || !d.reached(d.history.FailingSince.Add(d.policy.FallbackAfter)) {
		return
	}
	d.step(Fallback, floor, fmt.Sprintf("%s has failed for %s, so the fallback keeps at least %d replicas",
		d.policy.Metrics[failing].Name, d.policy.FallbackAfter, floor))
}
