package refresh

import (
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func TestProbeTellsLateFromAbsent(t *testing.T) {
	w := newWorld(t)
	in := w.install(defaults())
	late, absent := w.track(in, "shop", "late", 3), w.track(in, "shop", "absent", 3)
	w.run(2 * time.Second)
	w.wantFaults(in, absent, store.Absent)
	w.wantFaults(in, late, store.Late)
	if result := in.results.Find(late[0]).Result(); result.Point != nil || result.Fault.Lag.Truncate(time.Minute) != 12*time.Minute {
		t.Errorf("got %+v, want no value and a lag of 12 minutes", result)
	}
	if w.run(time.Hour); len(w.requests) > 135 {
		t.Errorf("%d requests in 120 periods, want probes to add a tenth", len(w.requests))
	}
}

func TestAbsenceIsNotClaimedWithoutAProbe(t *testing.T) {
	w := newWorld(t)
	w.fail = func([]string) store.Fault {
		if request := w.requests[len(w.requests)-1]; request.To.Sub(request.From) > window {
			return store.Fault{Kind: store.Outage}
		}
		return store.Fault{}
	}
	in := w.install(defaults())
	absent := w.track(in, "shop", "absent", 1)
	w.run(time.Minute)
	w.wantFaults(in, absent, store.Empty)
	w.fail = nil
	w.run(time.Minute)
	w.wantFaults(in, absent, store.Absent)
	w.fail = failAll(store.Fault{Kind: store.Outage})
	w.run(time.Minute)
	w.wantFaults(in, absent, store.Outage)
}

func TestProbeThatHangsIsKeptApart(t *testing.T) {
	w := hourlyWorld(t)
	w.fail = func(queries []string) store.Fault {
		if request := w.requests[len(w.requests)-1]; request.To.Sub(request.From) > window && holds(queries, "absentheavy") {
			return datadog.NoAnswer(patience)
		}
		return store.Fault{}
	}
	in := w.install(defaults())
	neighbour, heavy := w.track(in, "a", "absent", 1), w.track(in, "b", "absentheavy", 1)
	w.run(3 * time.Minute)
	w.requests = nil
	for range 360 {
		w.run(10 * time.Second)
		w.wantFaults(in, neighbour, store.Absent)
		w.wantFaults(in, heavy, store.Empty)
	}
	if t.Logf("%d requests", len(w.requests)); len(w.requests) > 150 {
		t.Error("want 120 refreshes, and each probe in one of ten")
	}
}
