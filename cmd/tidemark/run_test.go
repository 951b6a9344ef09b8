package main

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestLeaseOutlivesWorkersWhichOutliveTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := make(chan string, 3)
		// Were all stopped at once, these would finish in the wrong order.
		slowToStop := func(name string, delay time.Duration) task {
			return func(ctx context.Context) {
				<-ctx.Done()
				time.Sleep(delay)
				stopped <- name
			}
		}
		replica := parts{
			serve:    func(ctx context.Context) error { slowToStop("server", time.Hour)(ctx); return nil },
			workers:  []task{slowToStop("worker", time.Minute)},
			election: slowToStop("election", time.Second),
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := replica.run(ctx); err != nil || len(stopped) != 3 {
			t.Fatalf("run returned %v with %d of 3 parts stopped", err, len(stopped))
		}
		if got := []string{<-stopped, <-stopped, <-stopped}; !slices.Equal(got, []string{"server", "worker", "election"}) {
			t.Errorf("stopped in the order %v", got)
		}
	})
}
