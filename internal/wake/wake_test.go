package wake

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"
)

func TestSleepEndsAtTheFirstCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		signal := NewSignal()
		sleep := func(duration, want time.Duration) {
			t.Helper()
			start := time.Now()
			if Sleep(ctx, clock.RealClock{}, duration, signal); time.Since(start) != want {
				t.Errorf("a sleep of %s took %s, want %s", duration, time.Since(start), want)
			}
		}
		signal.Fire()
		signal.Fire()
		sleep(-time.Minute, 0) // which leaves the signal for the next
		sleep(time.Minute, 0)
		sleep(time.Minute, time.Minute)
		time.AfterFunc(time.Minute, signal.Fire)
		sleep(Never, time.Minute)
		sleep(Never, 58*time.Minute)
	})
}
