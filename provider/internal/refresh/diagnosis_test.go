package refresh

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func TestHeavyQueriesCostNoNeighbourALastingValue(t *testing.T) {
	for _, fault := range []store.Fault{datadog.NoAnswer(patience), {Kind: store.Outage, Detail: "HTTP 500"}} {
		for _, c := range []struct {
			heavy, elsewhere int
			longestGap       time.Duration
		}{{1, 0, time.Minute}, {1, 35, time.Minute}, {10, 0, 2 * time.Minute}} {
			t.Run(fmt.Sprintf("%s for %d beside %d", fault.Detail, c.heavy, c.elsewhere), func(t *testing.T) {
				w := hourlyWorld(t)
				in := w.install(defaults())
				neighbours, heavy := w.track(in, "a", "m", 35-c.heavy), w.track(in, "a", "heavy", c.heavy)
				elsewhere := w.track(in, "b", "n", c.elsewhere)
				w.run(2 * time.Minute)
				w.fail = failWith("heavy", fault)
				seen := w.watch(in, 20*time.Minute, neighbours, elsewhere)
				if t.Logf("%+v", seen); seen[0].missing > c.longestGap || seen[1] != (downtime{}) {
					t.Errorf("want the neighbours back within %s, and the other batch untouched", c.longestGap)
				}
				w.wantValues(in, neighbours)
				w.wantFaults(in, heavy, store.Outage)

				w.fail = nil
				w.run((longestOutageBackoff + 1) * refreshPeriod)
				w.wantValues(in, heavy)
			})
		}
	}
}

func TestBrownoutCausesNoBurst(t *testing.T) {
	for _, failing := range []float64{0.2, 0.5, 0.8} {
		w := minutelyWorld(t)
		in := w.install(defaults())
		keys := w.track(in, "shop", "m", 350)
		w.run(5 * time.Minute)
		random := rand.New(rand.NewPCG(1, 2))
		w.requests, w.fail = nil, func([]string) store.Fault {
			if random.Float64() < failing {
				return store.Fault{Kind: store.Outage}
			}
			return store.Fault{}
		}
		w.run(20 * time.Minute)
		t.Logf("%.0f%% fail: %d requests in place of 400, %d of them whole and %d canaries", 100*failing, len(w.requests), w.sentOfSize(35), w.sentOfSize(1))
		if apart := in.Stats(w.now).Apart; len(w.requests) > 650 || apart > 0 {
			t.Errorf("%d queries are apart; want none, and few requests besides one retry for each failure", apart)
		}
		w.fail = nil
		w.run(refreshPeriod + time.Second)
		w.wantValues(in, keys)
	}
}

func TestOutageDuringABisectionEndsIt(t *testing.T) {
	w := newWorld(t)
	in := w.install(defaults())
	w.track(in, "shop", "m", 34)
	w.track(in, "shop", "heavy", 1)
	w.run(time.Minute)
	w.requests, w.fail = nil, func(queries []string) store.Fault {
		if holds(queries, "heavy") || w.sentOfSize(17) > 0 {
			return store.Fault{Kind: store.Outage}
		}
		return store.Fault{}
	}
	w.run(10 * time.Minute)
	if parts := len(w.requests) - w.sentOfSize(35) - w.sentOfSize(1); parts != 2 || in.Stats(w.now).Apart > 0 {
		t.Errorf("%d parts of the batch were sent, want only the first two halves", parts)
	}
}
