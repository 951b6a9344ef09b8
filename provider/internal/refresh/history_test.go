package refresh

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

// refreshesBeside counts the refreshes of 20 minutes, in which history takes all that it is let, or nothing.
func refreshesBeside(t *testing.T, greedy bool, limit int, period time.Duration, queries int) (refreshes, pages int) {
	w := newWorld(t)
	w.limit, w.period = limit, period
	in := w.install(defaults())
	keys := w.track(in, "shop", "load", queries)
	w.run(5 * time.Minute)
	start := w.now
	for range 20 * time.Minute / time.Second {
		for greedy {
			if wait, _ := in.AdmitHistory(w.now, "shop", Finishing); wait > 0 {
				break
			}
			in.CompleteHistory(w.now, w.reply(datadog.Request{To: w.now, Queries: []string{"avg:history{*}"}}))
		}
		w.run(time.Second)
	}
	w.wantSmooth()
	w.wantValues(in, keys)
	return w.sent(start, "load"), w.sent(start, "history")
}

func TestHistoryTakesNothingFromRefreshes(t *testing.T) {
	for _, c := range []struct {
		limit   int
		period  time.Duration
		queries int
	}{{1600, time.Hour, 70}, {1600, time.Hour, 350}, {300, time.Hour, 140}, {10, 10 * time.Second, 140}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			alone, _ := refreshesBeside(t, false, c.limit, c.period, c.queries)
			beside, pages := refreshesBeside(t, true, c.limit, c.period, c.queries)
			t.Logf("%d refreshes alone, and %d beside %d pages of history", alone, beside, pages)
			if beside < alone || pages == 0 {
				t.Error("want no fewer refreshes, and some history")
			}
		})
	}
}
