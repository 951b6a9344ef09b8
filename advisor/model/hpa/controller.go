package hpa

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// SyncPeriod is kube-controller-manager's default. It matters: each pass may double the count.
const SyncPeriod = 15 * time.Second

// Controller makes Decide's passes one after another and applies them, for a
// replay of millions. It allocates nothing, and its decisions have no Steps, Lowest or Highest.
type Controller struct{ d decider }

// NewController has just started. Each pass reads seen, which the caller keeps up to date.
func NewController(policy Policy, seen *Observation) *Controller {
	return &Controller{decider{policy: &policy, seen: seen, terse: true}}
}

// Sync makes one pass, and stands in for up to spare more that would decide the same on the same
// observation. It returns how many passes that was in all. The decision lasts until the next call.
func (c *Controller) Sync(now time.Time, spare int) (decided *Decision, passes int) {
	d := &c.d
	d.now = now
	d.decide()
	d.history.scale(d.Current, d.Recommended, now)

	if d.Recommended != d.Current || d.Reason == decision.ScaleUpLimit || d.Reason == decision.ScaleDownLimit {
		return &d.Decision, 1
	}
	if d.stabilized {
		highs, lows := d.history.highs, d.history.lows
		spare = lows.holdsFor(highs.holdsFor(spare, d.policy.Down.Window), d.policy.Up.Window)
		last := d.clock + time.Duration(spare)*SyncPeriod
		highs[len(highs)-1].clock, lows[len(lows)-1].clock = last, last
	}
	return &d.Decision, 1 + spare
}

// holdsFor counts how many of some passes that repeat the latest count leave the highest as it is.
func (w window) holdsFor(passes int, length time.Duration) int {
	if len(w) == 1 {
		return passes
	}
	return min(passes, int((w[0].clock+length-w[len(w)-1].clock-1)/SyncPeriod))
}
