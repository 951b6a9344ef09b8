package judge

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first case")
	cases     = flag.Int("cases", 200, "how many cases to try")
)

const (
	sideBySide      = 16
	requiredPercent = 95
)

// tryAll prints each miss, and fails on one that nothing explains.
func tryAll(t testing.TB, first uint64, count int) []Verdict {
	cluster, err := stack.Start(t.Context(), stack.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := cluster.Close(); err != nil {
			t.Error(err)
		}
	}()

	verdicts := make([]Verdict, count)
	var running errgroup.Group
	running.SetLimit(sideBySide)
	for i := range verdicts {
		running.Go(func() (err error) {
			verdicts[i], err = Try(t.Context(), cluster, first+uint64(i))
			// Printed, because the log of a benchmark is cut short after ten lines.
			if verdict := verdicts[i]; err != nil {
				fmt.Println(err)
			} else if verdict.Predicted != verdict.Bound || testing.Verbose() {
				fmt.Println(verdict)
			}
			return err
		})
	}
	if err := running.Wait(); err != nil {
		t.Fatal(err)
	}
	for _, verdict := range verdicts {
		if verdict.Predicted != verdict.Bound && verdict.Cause == "" {
			t.Errorf("nothing explains the miss of seed %d", verdict.Seed)
		}
	}
	return verdicts
}

// The scheduler breaks ties at random, so one miss with a known cause is forgiven.
func TestPlacementAgreesWithTheScheduler(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a control plane")
	}
	misses := slices.DeleteFunc(tryAll(t, 1, 10), func(verdict Verdict) bool { return verdict.Predicted == verdict.Bound })
	if len(misses) > 1 {
		t.Errorf("%d of 10 cases are missed", len(misses))
	}
}

// BenchmarkJudge fails below 95%.
func BenchmarkJudge(b *testing.B) {
	verdicts := tryAll(b, *firstSeed, *cases)
	equal, none, pods, limits := 0, 0, 0, map[string]int{}
	for _, verdict := range verdicts {
		limits[verdict.LimitedBy]++
		if pods += int(verdict.Bound); verdict.Bound == 0 {
			none++
		}
		if verdict.Predicted == verdict.Bound {
			equal++
		}
	}
	fmt.Printf("equal in %d of %d cases; %d pods bound, and none in %d cases; limits: %v\n", equal, len(verdicts), pods, none, limits)
	if 100*equal < requiredPercent*len(verdicts) {
		b.Errorf("fewer than %d%% are equal", requiredPercent)
	}
	b.ReportMetric(100*float64(equal)/float64(len(verdicts)), "equal-%")
}
