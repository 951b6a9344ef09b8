package advise

import (
	"math"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

const fitted, unseen = 14 * minutesPerDay, 7 * minutesPerDay

// traced is a CPU HPA on three weeks of a trace.
type traced struct {
	path         string
	trace        timeseries.Series
	target, pods int
}

// traceFleet has each trace of three weeks or more, from some minute on, with each target and each size.
func traceFleet(b testing.TB, first int) (fleet []traced) {
	for _, path := range slices.Concat(shareddata.Glob(b, "traces/*.csv"), shareddata.Glob(b, "traces/more/*.csv")) {
		trace := shareddata.Trace(b, path)
		if len(trace.Values) < first+fitted+unseen {
			continue
		}
		for _, target := range []int{50, 60, 70, 80} {
			for _, pods := range []int{4, 12, 40} {
				fleet = append(fleet, traced{path, trace.Between(trace.Time(first), trace.Time(first+fitted+unseen)), target, pods})
			}
		}
	}
	return fleet
}

// service has the first two weeks, and cores all three. At its target, the HPA needs
// its pods for the 99th percentile. It may have from 2 to three times as many.
func (f traced) service(b testing.TB) (s *Service, cores timeseries.Series) {
	loads := slices.DeleteFunc(slices.Clone(f.trace.Values[:fitted]), math.IsNaN)
	slices.Sort(loads)
	cores = f.trace.Scaled(float64(f.pods*f.target) / 100 / loads[(len(loads)-1)*99/100])
	return serviceOf(b, hpaOn(utilization("cpu", f.target), 2, 3*f.pods), onCPU(cores.Between(cores.Start, cores.Time(fitted)))), cores
}

func inParallel(count int, work func(int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error { work(i); return nil })
	}
	_ = group.Wait()
}

// outcome is how a service does in the week after its advice.
type outcome struct {
	atRisk       bool
	now, advised replay.Score
	// hindsight is the replica-hours of the best settings for that week.
	hindsight float64
}

func (f traced) outcome(b testing.TB) outcome {
	s, cores := f.service(b)
	item, rules := Advise(s, DefaultOptions()).Item, oneCore
	rules.Warmup = fitted * time.Minute
	score := func(item Item) replay.Score {
		return replay.Evaluate(replay.Run(patched(b, s, item, onCPU(cores)), cores, rules), cores, rules)
	}
	o := outcome{atRisk: item.Verdict == AtRisk, now: score(Item{}), advised: score(item)}
	if o.hindsight = o.now.ReplicaHours; o.atRisk {
		return o
	}
	// Hindsight has the same limits, needs no margin, and may raise the minimum.
	week := cores.Between(cores.Time(fitted).Add(-warmup), cores.End())
	subject := patched(b, s, Item{}, onCPU(week))
	rules.Warmup = warmup
	limits := replay.Limits{Budget: max(o.now.OverloadedShare(), leastBudget), EventsPerDay: max(mostGrowth*o.now.EventsPerDay(), fewScales)}
	for _, minimum := range slices.Compact(minimums(week, rules, lowestMinimum)) {
		for _, window := range []time.Duration{5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour} {
			settings := subject.Settings()
			settings.Min, settings.Max, settings.Down.Window = minimum, max(minimum, settings.Max), window
			for settings.High = 90; settings.High >= 30; settings.High -= 2 {
				tried := replay.Evaluate(replay.Run(subject.With(settings), week, rules), week, rules)
				if limits.Allow(tried) {
					o.hindsight = min(o.hindsight, tried.ReplicaHours)
				}
				if tried.ReplicaHours >= o.hindsight {
					break
				}
			}
		}
	}
	return o
}

// BenchmarkAdviceOnTraces advises on 14 days, applies each patch, and scores the next 7. Each service weighs alike.
func BenchmarkAdviceOnTraces(b *testing.B) {
	for _, firstDay := range []int{0, 7} {
		b.Run("from day "+strconv.Itoa(firstDay), func(b *testing.B) {
			fleet := traceFleet(b, firstDay*minutesPerDay)
			outcomes := make([]outcome, len(fleet))
			for b.Loop() {
				inParallel(len(fleet), func(i int) { outcomes[i] = fleet[i].outcome(b) })
			}
			var safe, others, saved, possible, atRisk, overloaded, relief, cost float64
			for _, o := range outcomes {
				if o.advised.OverloadedShare() <= max(o.now.OverloadedShare(), leastBudget) {
					safe++
				}
				if spent := o.advised.ReplicaHours / o.now.ReplicaHours; o.atRisk {
					if atRisk, cost = atRisk+1, cost+spent-1; o.now.Overloaded > 0 {
						overloaded, relief = overloaded+1, relief+1-float64(o.advised.Overloaded)/float64(o.now.Overloaded)
					}
				} else {
					others, saved, possible = others+1, saved+1-spent, possible+1-o.hindsight/o.now.ReplicaHours
				}
			}
			b.ReportMetric(float64(len(fleet)), "services")
			b.ReportMetric(100*safe/float64(len(fleet)), "%no-riskier")
			b.ReportMetric(100*saved/others, "%saved")
			b.ReportMetric(100*saved/possible, "%of-hindsight")
			b.ReportMetric(atRisk, "at-risk")
			b.ReportMetric(100*relief/overloaded, "%less-overload")
			b.ReportMetric(100*cost/atRisk, "%remedy-cost")
		})
	}
}

// BenchmarkAdviseFleet holds the histories of 200 services, and goes through them once or ten times.
func BenchmarkAdviseFleet(b *testing.B) {
	fleet, services := traceFleet(b, 0), make([]*Service, 200)
	inParallel(len(services), func(i int) { services[i], _ = fleet[i*len(fleet)/len(services)].service(b) })
	for _, count := range []int{200, 2000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			var mu sync.Mutex
			var peak uint64
			for items := make([]Item, count); b.Loop(); {
				inParallel(count, func(i int) {
					items[i] = Advise(services[i%len(services)], DefaultOptions()).Item
					mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
					metrics.Read(mapped)
					mu.Lock()
					defer mu.Unlock()
					peak = max(peak, mapped[0].Value.Uint64())
				})
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
		})
	}
}
