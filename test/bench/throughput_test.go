package bench

import (
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-autoscaler/tidemark/test/fleet"
)

const (
	concurrentReads = 16
	// turn is short, so that whatever else the machine does falls on both sources alike.
	turn = 50 * time.Millisecond
)

var loadFor = flag.Duration("load", 30*time.Second, "How long Throughput keeps up each load. One stall can move the share of a short one by a tenth.")

// BenchmarkThroughput loads one server, directly, while it answers in turns from
// the provider and with a constant. The callers and Datadog share its process.
func BenchmarkThroughput(b *testing.B) {
	for _, c := range []struct {
		name    string
		queries int
		refresh time.Duration
	}{
		{"OneQuery", 1, 10 * time.Minute},
		{"ManyQueries", *metricCount, 10 * time.Minute},
		{"Refreshing", *metricCount, time.Second}, // so that a refresh is always under way
	} {
		b.Run(c.name, func(b *testing.B) {
			cluster := startCluster(b)
			newLoad(cluster.Datadog, c.queries)
			source, server := serveInProcess(b, cluster, c.queries, c.refresh)
			hpa := newCaller(b, cluster, server)
			for member := range fleet.Member(c.queries) {
				must(b, hpa.read(b.Context(), member))
			}

			var next atomic.Int64
			var cached, constant tally
			began := time.Now()
			for time.Since(began) < *loadFor {
				for _, t := range []*tally{&cached, &constant, &constant, &cached} {
					source.constant.Store(t == &constant)
					must(b, t.add(func() error { return hpa.read(b.Context(), fleet.Member(next.Add(1)%int64(c.queries))) }))
				}
			}
			fmt.Printf("\n%d queries, %d reads at a time\n", c.queries, concurrentReads)
			note("Queries refreshed a second", float64(queriesBetween(cluster, began, time.Now()))/time.Since(began).Seconds(), "")
			note("Reads a second, of a constant", constant.rate(), "")
			note("Reads a second, of cached values", cached.rate(), "")
			show("Cached, as a share of constant", 100*cached.rate()/constant.rate(), "%", atLeast(90))
		})
	}
}

type tally struct {
	reads atomic.Int64
	spent time.Duration
}

// add keeps up the load for one turn.
func (t *tally) add(read func() error) error {
	var callers errgroup.Group
	began := time.Now()
	for range concurrentReads {
		callers.Go(func() (err error) {
			for err == nil && time.Since(began) < turn {
				err = read()
				t.reads.Add(1)
			}
			return err
		})
	}
	err := callers.Wait()
	t.spent += time.Since(began)
	return err
}

func (t *tally) rate() float64 { return float64(t.reads.Load()) / t.spent.Seconds() }
