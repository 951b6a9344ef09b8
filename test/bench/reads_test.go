package bench

import (
	"strings"
	"time"
)

// listRecommendations runs between two refreshes and after the last scale's
// writes, so that any request beyond the steady ones would be the list's own.
// The budget for values allows at most three status writes a second.
func (f *fleetRun) listRecommendations() {
	const lists = 3
	f.load.awaitLull()
	for written := 1; written > 0; {
		from := time.Now()
		time.Sleep(time.Second)
		sent := requestsBetween(f.B, f.cluster, from, time.Now())
		written = sent["create events"] + max(0, sent["patch watermarkpodautoscalers/status"]-5)
	}
	f.load.awaitLull()

	from, cpuBefore := time.Now(), f.cpu()
	var slowest time.Duration
	for range lists {
		began := time.Now()
		table, err := f.cluster.Kubectl(f.Context(), "get", "recommendations", "-A", "--no-headers")
		must(f.B, err)
		slowest = max(slowest, time.Since(began))
		if rows := strings.Count(table, "\n"); rows != f.size {
			f.Fatalf("got %d recommendations, want %d", rows, f.size)
		}
	}
	until := time.Now()
	f.showCost("kubectl get recommendations -A, slowest of three", slowest.Seconds(), "s", f.want.list)
	note("  Tidemark's CPU time for each", (f.cpu()-cpuBefore).Seconds()/lists, "s")
	show("  Datadog queries meanwhile, but for scheduled refreshes", float64(f.earlyQueries(from, until)), "", atMost(0))
	reads := 0
	for kind, count := range requestsBetween(f.B, f.cluster, from, until) {
		if (strings.HasPrefix(kind, "get ") || strings.HasPrefix(kind, "list ")) && kind != "get leases" {
			reads += count
		}
	}
	show("  Kubernetes reads meanwhile, but for the Lease", float64(reads), "", atMost(0))
}

// earlyQueries counts those that were new, or came within half a refresh period of their
// last. A later one may have been brought forward to fill a batch.
func (f *fleetRun) earlyQueries(from, until time.Time) (count int) {
	last := map[string]time.Time{}
	for _, request := range f.cluster.Datadog.Requests() {
		for _, query := range request.Queries {
			previous, known := last[query]
			if request.Time.After(from) && request.Time.Before(until) && (!known || request.Time.Sub(previous) < 15*time.Second) {
				count++
			}
			last[query] = request.Time
		}
	}
	return count
}

func (f *fleetRun) scrape() {
	const scrapes = 3
	var slowest time.Duration
	var page string
	cpuBefore := f.cpu()
	for range scrapes {
		began := time.Now()
		var err error
		page, err = f.cluster.Tidemark.Get(f.Context(), "/metrics")
		must(f.B, err)
		slowest = max(slowest, time.Since(began))
	}
	f.showCost("A scrape of /metrics, slowest of three", slowest.Seconds(), "s", target{})
	note("  Tidemark's CPU time for each", (f.cpu()-cpuBefore).Seconds()/scrapes, "s")
	note("  series", float64(strings.Count(page, "\n")-strings.Count(page, "\n#")-1), "")
	saveProfile(f.B, f.cluster.Tidemark, "allocs", "end-allocs")
}
