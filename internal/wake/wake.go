// Package wake lets a loop sleep until it is due, is told of a change, or must stop.
package wake

import (
	"context"
	"math"
	"time"

	"k8s.io/utils/clock"
)

// Never is the duration of a sleep that only a signal or its context ends.
const Never = time.Duration(math.MaxInt64)

// Signal merges any number of changes into one wake-up. A nil Signal never fires.
type Signal chan struct{}

// NewSignal returns one that has not fired.
func NewSignal() Signal { return make(Signal, 1) }

// Fire ends the present sleep on the signal, or else the next. It does not block.
func (s Signal) Fire() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep returns once duration has passed, signal has fired, or ctx has ended.
func Sleep(ctx context.Context, clock clock.Clock, duration time.Duration, signal Signal) {
	if duration <= 0 {
		return
	}
	timer := clock.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C():
	case <-signal:
	}
}
