package wpa

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// A capped WPA is decided again a second after the cluster changes. Many take
// turns, so a cluster that never rests costs at most ten placements a second.
const (
	roomRecheck    = time.Second
	roomRecheckGap = 100 * time.Millisecond
)

// cappedWPAs wait for the cluster's next change.
type cappedWPAs struct {
	mu   sync.Mutex
	refs sets.Set[autoscaler.Ref]
	// turns are those that have been given out, so that a WPA which a new value
	// brings back early does not take another; lastTurn is the latest.
	turns    map[autoscaler.Ref]time.Time
	lastTurn time.Time
}

// awaitRoom has a WPA that was capped decided again once there may be more room.
func (c *Controller) awaitRoom(e *evaluation) {
	if !slices.ContainsFunc(e.decision.Steps, func(step decision.Step) bool { return step.Reason == decision.PlacementCap }) {
		return
	}
	c.capped.add(e.wpa.Ref())
	if c.inputs.Nodes.Outdated(e.room.Snapshot) { // it changed while this WPA was not yet waiting
		c.wakeCapped()
	}
}

func (c *Controller) wakeCapped() {
	c.capped.wake(c.config.Clock.Now(), c.queue.AddAfter)
}

func (w *cappedWPAs) add(ref autoscaler.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refs == nil {
		w.refs = sets.Set[autoscaler.Ref]{}
	}
	w.refs.Insert(ref)
}

func (w *cappedWPAs) wake(now time.Time, after func(autoscaler.Ref, time.Duration)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.After(w.lastTurn) {
		w.turns = nil
	}
	for ref := range w.refs {
		if !w.turns[ref].After(now) {
			if w.lastTurn = w.lastTurn.Add(roomRecheckGap); w.lastTurn.Before(now.Add(roomRecheck)) {
				w.lastTurn = now.Add(roomRecheck)
			}
			if w.turns == nil {
				w.turns = map[autoscaler.Ref]time.Time{}
			}
			w.turns[ref] = w.lastTurn
		}
		// Again even with a turn, because the queue keeps only a WPA's earliest time.
		after(ref, w.turns[ref].Sub(now))
	}
	w.refs = nil
}
