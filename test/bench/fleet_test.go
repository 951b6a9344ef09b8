package bench

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fleet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

var (
	fleetSizes = flag.String("wpas", "1000,10000", "The `sizes` of fleet to measure, separated by commas.")
	restFor    = flag.Duration("rest", time.Minute, "How long to measure a fleet at rest: a multiple of the refresh period.")
)

type fleetTargets struct{ start, requests, cpu, reaction, list, memory target }

var targetsBySize = map[int]fleetTargets{
	1000:  {start: atMost(10), requests: atMost(120), cpu: atMost(0.8), reaction: atMost(1), list: atMost(1), memory: atMost(120)},
	10000: {requests: atMost(400), memory: atMost(600)},
}

// BenchmarkFleet takes one Tidemark, with its default settings and shipped
// RBAC, through the life of a fleet of WPAs.
func BenchmarkFleet(b *testing.B) {
	var smaller *fleetRun
	for text := range strings.SplitSeq(*fleetSizes, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 10 {
			b.Fatalf("-wpas has %q; give numbers from 10", text)
		}
		b.Run(text, func(b *testing.B) {
			began := time.Now()
			f := &fleetRun{B: b, cluster: startCluster(b), size: size, want: targetsBySize[size]}
			must(b, fleet.CreateWPAs(b.Context(), f.cluster.ControlPlane, size))
			f.load, f.seen = newLoad(f.cluster.Datadog, size), observe(b, f.cluster)
			fmt.Printf("\n%d WPAs and %d pods, set up in %.0f s\n", size, size*fleet.PodsEach, time.Since(began).Seconds())

			f.start()
			defer f.turnOver()()
			f.rest()
			f.cross()
			f.showPeak("Peak memory", f.want.memory)
			f.listRecommendations()
			f.crossBehindStatuses()
			f.showPeak("Peak memory, with those lists and statuses", f.want.memory)
			f.scrape()
			f.showPeak("Peak memory, with those scrapes", f.want.memory)
			if smaller != nil {
				f.showGrowth(smaller)
			}
			smaller = f
		})
	}
}

type fleetRun struct {
	*testing.B
	cluster *stack.Stack
	size    int
	want    fleetTargets
	load    *load
	seen    *observer
	costs   []cost
	// replaced counts the pods that have turned over.
	replaced atomic.Int64
}

// tenths returns the members whose number ends in one of the digits.
func (f *fleetRun) tenths(digits ...int) (members []fleet.Member) {
	for member := range f.size {
		if slices.Contains(digits, member%10) {
			members = append(members, fleet.Member(member))
		}
	}
	return members
}

func (f *fleetRun) cpu() time.Duration {
	usage, err := f.cluster.Tidemark.Usage()
	must(f.B, err)
	return usage.CPU
}

func (f *fleetRun) apiServerCPU() time.Duration {
	usage, err := f.cluster.APIServerUsage()
	must(f.B, err)
	return usage.CPU
}

func (f *fleetRun) showPeak(what string, want target) {
	usage, err := f.cluster.Tidemark.Usage()
	must(f.B, err)
	f.showCost(what, float64(usage.PeakResident)/mebibyte, "MiB", want)
}

// start is a first one: no WPA has a status, and no value or certificate is stored.
func (f *fleetRun) start() {
	began, apiServerBefore := time.Now(), f.apiServerCPU()
	must(f.B, f.cluster.Tidemark.Start(f.Context(), defaultSettings()))
	await(f.B, f.cluster, "WPAs to be active", func() int { return f.size - f.seen.active.count() })
	active := f.seen.active.of(f.tenths(0, 1, 2, 3, 4, 5, 6, 7, 8, 9))
	f.showCost("Start to ScalingActive stored in every WPA", latest(active).Sub(began).Seconds(), "s", f.want.start)
	note("  in the first", earliest(active).Sub(began).Seconds(), "s")
	usage, err := f.cluster.Tidemark.Usage()
	must(f.B, err)
	f.showCost("  Tidemark's CPU time in the start", usage.CPU.Seconds(), "s", target{})
	f.showCost("  kube-apiserver's", (f.apiServerCPU() - apiServerBefore).Seconds(), "s", target{})
	note("  peak memory", float64(usage.PeakResident)/mebibyte, "MiB")
	note("  of which pages of the program's file", float64(usage.Mapped)/mebibyte, "MiB")
	saveProfile(f.B, f.cluster.Tidemark, "allocs", "start-allocs")
}

func (f *fleetRun) turnOver() (stop func()) {
	ctx, cancel := context.WithCancel(f.Context())
	ended := make(chan error, 1)
	go func() { ended <- fleet.TurnOver(ctx, f.cluster.Kube, f.size, &f.replaced) }()
	return func() {
		cancel()
		must(f.B, <-ended)
	}
}

func (f *fleetRun) rest() {
	// Until a refresh has changed the values, there is no status to write.
	asked := len(f.cluster.Datadog.Requests())
	await(f.B, f.cluster, "refresh", func() int { return max(0, asked+1-len(f.cluster.Datadog.Requests())) })
	f.load.awaitLull()
	from, cpuBefore, apiServerBefore, replacedBefore := time.Now(), f.cpu(), f.apiServerCPU(), f.replaced.Load()
	// A profile spans one refresh period at most, since the client gives up after 32 s.
	for i := range int(restFor.Seconds() / 30) {
		saveProfile(f.B, f.cluster.Tidemark, "profile?seconds=29", fmt.Sprint("rest-cpu-", i))
	}
	time.Sleep(time.Until(from.Add(*restFor)))
	until, cpu, replaced := time.Now(), f.cpu()-cpuBefore, f.replaced.Load()-replacedBefore
	apiServer := f.apiServerCPU() - apiServerBefore
	saveProfile(f.B, f.cluster.Tidemark, "heap?gc=1", "rest-heap")

	sent, minutes := requestsBetween(f.B, f.cluster, from, until), until.Sub(from).Minutes()
	f.showCost("Kubernetes requests a minute, at rest", float64(sent.total())/minutes, "", f.want.requests)
	sent.print()
	f.showCost("CPU seconds a minute, at rest", cpu.Seconds()/minutes, "s", f.want.cpu)
	note("  kube-apiserver's", apiServer.Seconds()/minutes, "s")
	// A Tidemark that had stopped polling would meet both targets.
	show("  refreshes of each query a minute", float64(queriesBetween(f.cluster, from, until))/float64(f.size)/minutes, "", atLeast(1.9))
	show("  pods replaced a minute", 100*float64(replaced)/float64(f.size*fleet.PodsEach)/minutes, "%", atLeast(0.95*fleet.TurnoverPercent))
	if scaled := f.seen.scaled.count(); scaled > 0 {
		f.Fatalf("%d targets were scaled at rest", scaled)
	}
}

func queriesBetween(cluster *stack.Stack, from, until time.Time) (count int) {
	for _, request := range cluster.Datadog.Requests() {
		if !request.Time.Before(from) && request.Time.Before(until) {
			count += len(request.Queries)
		}
	}
	return count
}

func (f *fleetRun) cross() {
	f.load.awaitLull()
	f.raise(f.tenths(0), "Value sent by Datadog to target scaled, slowest of a tenth", f.want.reaction)
}

// crossBehindStatuses has eight tenths fall below their band, where minReplicas
// holds them but each needs a status at once, as another tenth crosses.
func (f *fleetRun) crossBehindStatuses() {
	falling := f.tenths(2, 3, 4, 5, 6, 7, 8, 9)
	f.load.awaitLull()
	f.load.set(falling, belowBand)
	done := f.raise(f.tenths(1), fmt.Sprintf("The same, while %d other statuses fall due", len(falling)), f.want.reaction)
	await(f.B, f.cluster, "statuses", func() int { return len(falling) - f.seen.below.count() })
	overtaken := slices.DeleteFunc(f.seen.below.of(falling), done.After)
	note("  statuses stored after the last scale", float64(len(overtaken)), "")
}

// raise returns when the last of the members was seen scaled.
func (f *fleetRun) raise(members []fleet.Member, what string, want target) time.Time {
	f.load.set(members, aboveBand)
	await(f.B, f.cluster, "value", func() int { return max(0, 1-len(f.load.servedHigh.of(members))) })
	cpuBefore, apiServerBefore := f.cpu(), f.apiServerCPU()
	await(f.B, f.cluster, "scales", func() int { return len(members) - len(f.seen.scaled.of(members)) })
	served, scaled := f.load.servedHigh.of(members), f.seen.scaled.of(members)
	var slowest time.Duration
	for i := range members {
		slowest = max(slowest, scaled[i].Sub(served[i]))
	}
	f.showCost(what, slowest.Seconds(), "s", want)
	note("  Tidemark's CPU time meanwhile", (f.cpu() - cpuBefore).Seconds(), "s")
	note("  kube-apiserver's", (f.apiServerCPU() - apiServerBefore).Seconds(), "s")
	note("  from the first of their values to the last", latest(served).Sub(earliest(served)).Seconds(), "s")
	note("  from the first value to the last scale", latest(scaled).Sub(earliest(served)).Seconds(), "s")
	return latest(scaled)
}
