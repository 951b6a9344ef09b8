package bench

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

var (
	soakFor   = flag.Duration("soak", 20*time.Minute, "How long Soak churns, after its warm-up.")
	warmUpFor = flag.Duration("warm-up", 150*time.Second, "How long Soak churns before it takes the starting level. 150s meets every kind of fault.")
	settleFor = flag.Duration("settle", 45*time.Second, "How long Soak waits after churning, before it takes a level.")
)

var ownSeries = regexp.MustCompile(`^(tidemark|wpa_controller|external_metrics|datadog|rate_limit|http_client)_`)

// BenchmarkSoak churns autoscalers, with the real controllers, while Datadog
// fails on and off. It fails if a replica exits, panics or reports a data race.
func BenchmarkSoak(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	settings := defaultSettings("--profiling", "--refresh-period=2s")
	cluster, err := stack.Start(b.Context(), stack.Options{Binary: *binary, Tidemark: settings})
	must(b, err)
	b.Cleanup(func() { must(b, cluster.Close()) })
	follower, err := cluster.NewReplica()
	must(b, err)
	must(b, follower.Start(b.Context(), settings))
	cluster.Datadog.SetSeries("churn.load", fakedatadog.Series{Value: func(at time.Time) float64 { return 150 + 140*math.Sin(float64(at.Unix())/20) }})

	// The first use of each path leaves caches, connections and series behind for good.
	work := &churn{cluster: cluster, random: rand.New(rand.NewPCG(1, 1))}
	churnAndSettle := func(duration time.Duration, profile string) (ofLeader, ofFollower level) {
		if err := work.run(b.Context(), duration); err != nil {
			b.Fatalf("%v\n%s", err, cluster.Tidemark.LogTail(60))
		}
		time.Sleep(*settleFor)
		saveProfile(b, cluster.Tidemark, "heap?gc=1", profile+"-heap")
		saveProfile(b, follower, "heap?gc=1", profile+"-follower-heap")
		saveProfile(b, cluster.Tidemark, "goroutine", profile+"-goroutines")
		return levelOf(b, cluster.Tidemark), levelOf(b, follower)
	}
	leaderBefore, followerBefore := churnAndSettle(*warmUpFor, "warm")
	warmSteps, began := work.steps, time.Now()
	leaderAfter, followerAfter := churnAndSettle(*soakFor, "soaked")

	fmt.Printf("\n%d changes and %d scales in %v\n", work.steps-warmSteps, requestsBetween(b, cluster, began, time.Now())["update deployments/scale"], *soakFor)
	showLevels("The leader", leaderBefore, leaderAfter)
	showLevels("The follower", followerBefore, followerAfter)

	for _, replica := range []*stack.Tidemark{follower, cluster.Tidemark} {
		stopErr, log := replica.Stop(), replica.Log()
		for _, sign := range []string{"WARNING: DATA RACE", "panic"} {
			if at := strings.Index(log, sign); at >= 0 {
				b.Errorf("Tidemark's log has:\n%.6000s", log[at:])
			}
		}
		must(b, stopErr)
	}
}

func showLevels(replica string, before, after level) {
	fmt.Println(replica)
	// The margins are for connections that happen to be open, and tables that do not shrink.
	note("Goroutines at the start", before.goroutines, "")
	show("Goroutines at the end", after.goroutines, "", atMost(before.goroutines+10))
	note("Live heap at the start", before.heap, "MiB")
	show("Live heap at the end", after.heap, "MiB", atMost(math.Round(before.heap*11)/10))
	note("Resident memory at the start", before.resident, "MiB")
	show("Resident memory at the end", after.resident, "MiB", atMost(math.Round(before.resident*1.1)))
	note("Tidemark's series at the start", before.count(ownSeries), "")
	show("Tidemark's series at the end", after.count(ownSeries), "", atMost(before.count(ownSeries)))
	show("Series of deleted objects and their queries", after.count(regexp.MustCompile("churn")), "", atMost(0))
	// The libraries add one the first time that a verb meets a status code.
	note("All series at the start", float64(len(before.series)), "")
	note("All series at the end", float64(len(after.series)), "")
	for _, name := range slices.Sorted(maps.Keys(after.series)) {
		if _, old := before.series[name]; !old && !strings.Contains(name, "_bucket{") {
			fmt.Println("      new:", name)
		}
	}
}

// level is what Tidemark holds. Memory is in MiB.
type level struct {
	goroutines, heap, resident float64
	series                     map[string]float64
}

func (l level) count(pattern *regexp.Regexp) (count float64) {
	for name := range l.series {
		if pattern.MatchString(name) {
			count++
		}
	}
	return count
}

func levelOf(b *testing.B, replica *stack.Tidemark) level {
	get := func(path string) string {
		page, err := replica.Get(b.Context(), path)
		must(b, err)
		return page
	}
	// A first scrape adds series of its own, and pools let go only at a second collection. The
	// profile has the heap straight after one, while a scrape's figure can include the scrape's own buffers.
	const heapProfile = "/debug/pprof/heap?gc=1&debug=1"
	get("/metrics")
	get(heapProfile)
	get(heapProfile)
	var heap float64
	_, statistics, _ := strings.Cut(get(heapProfile), "# HeapAlloc = ")
	_, err := fmt.Sscan(statistics, &heap)
	must(b, err)
	page := get("/metrics")

	series := map[string]float64{}
	for line := range strings.Lines(page) {
		if at := strings.LastIndex(line, " "); at > 0 && !strings.HasPrefix(line, "#") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			must(b, err)
			series[line[:at]] = value
		}
	}
	value := func(name string) float64 {
		if series[name] == 0 {
			b.Fatalf("/metrics has no %s", name)
		}
		return series[name]
	}
	return level{value("go_goroutines"), heap / mebibyte, value("process_resident_memory_bytes") / mebibyte, series}
}
