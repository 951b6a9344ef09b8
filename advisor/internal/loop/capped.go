package loop

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// A capped WPA is decided again a second after the cluster changes. Many take
// turns, so a cluster that never rests costs at most ten placements a second.
const (
	roomRecheck    = time.Second
	roomRecheckGap = 100 * time.Millisecond
)

// cappedWPAs wait for the cluster's next change.
type cappedWPAs struct {
	mu    sync.Mutex
	names sets.Set[types.NamespacedName]
	// turns are those that have been given out, so that a WPA which a new value
	// brings back early does not take another; lastTurn is the latest.
	turns    map[types.NamespacedName]time.Time
	lastTurn time.Time
}

// awaitRoom has a WPA that was capped decided again once there may be more room.
func (l *Loop) awaitRoom(e *evaluation) {
	if !slices.ContainsFunc(e.Decision.Steps, func(step decision.Step) bool { return step.Reason == decision.PlacementCap }) {
		return
	}
	l.capped.add(e.wpa.Key())
	if l.inventory.Outdated(e.sizing.snapshot) { // it changed while this WPA was not yet waiting
		l.wakeCapped()
	}
}

func (l *Loop) wakeCapped() {
	l.capped.wake(l.config.Clock.Now(), l.queue.AddAfter)
}

func (c *cappedWPAs) add(name types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.names == nil {
		c.names = sets.Set[types.NamespacedName]{}
	}
	c.names.Insert(name)
}

func (c *cappedWPAs) wake(now time.Time, after func(types.NamespacedName, time.Duration)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.After(c.lastTurn) {
		c.turns = nil
	}
	for name := range c.names {
		if !c.turns[name].After(now) {
			if c.lastTurn = c.lastTurn.Add(roomRecheckGap); c.lastTurn.Before(now.Add(roomRecheck)) {
				c.lastTurn = now.Add(roomRecheck)
			}
			if c.turns == nil {
				c.turns = map[types.NamespacedName]time.Time{}
			}
			c.turns[name] = c.lastTurn
		}
		// Again even with a turn, because the queue keeps only a WPA's earliest time.
		after(name, c.turns[name].Sub(now))
	}
	c.names = nil
}
