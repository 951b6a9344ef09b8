package wpa

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

const (
	// slowestReverter is how long a scale may stand and still be undone by the same
	// writer as the one before. Deployment tools commonly sync every 3 to 10 minutes.
	slowestReverter = 15 * time.Minute
	// fightMargin covers the wait for a new sample before a scale is repeated.
	fightMargin = 2 * time.Minute
)

// fight notices another writer that keeps undoing scales. One undone scale may
// be a person's choice, so it takes two in a row. A fight is only reported, and
// holds back no scale.
type fight struct {
	// from is the count before the last scale. inForce is true until that is undone.
	from    int32
	inForce bool
	// repeatAt is when the rules first allowed the scale that was last undone again.
	repeatAt time.Time
	// longestLasted is the most that a repeated scale has lasted in this fight.
	longestLasted time.Duration
	until         time.Time
}

func (f *fight) scaled(from int32) { f.from, f.inForce = from, true }

// observe compares the target with what the last scale left of it.
func (f *fight) observe(e *evaluation, written workload.Target) {
	if !f.inForce || !e.decided() || e.target.UID != written.UID || !watch.Newer(e.target.Version, written.Version) {
		return
	}
	undone, rules := e.target.Replicas <= f.from, e.policy.Up
	if written.Replicas < f.from {
		undone, rules = e.target.Replicas >= f.from, e.policy.Down
	}
	if !undone {
		return
	}
	stood := e.now.Sub(f.repeatAt)
	f.inForce, f.repeatAt = false, e.now.Add(max(rules.Delay, e.memory.history.LastScale.Add(rules.Window).Sub(e.now)))
	if stood > slowestReverter {
		f.longestLasted = 0
		return
	}
	// Twice, since a writer on a timer of its own is sometimes quick and sometimes slow.
	f.longestLasted = max(f.longestLasted, stood)
	f.until = f.repeatAt.Add(fightMargin + 2*f.longestLasted)
}

// ends returns when the fight is over unless another scale is undone, or zero if there is none.
func (f *fight) ends(now time.Time) time.Time {
	if now.Before(f.until) {
		return f.until
	}
	return time.Time{}
}
