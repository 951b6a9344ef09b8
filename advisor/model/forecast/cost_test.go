package forecast_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
)

func BenchmarkPredictiveReplay30Days(b *testing.B) {
	demand := daily.over(30)
	for b.Loop() {
		replay.Run(predictive(usual), demand, rulesFor(usual, 7))
	}
}

// BenchmarkModelMinute is the live cost of a model.
func BenchmarkModelMinute(b *testing.B) {
	demand, model, minute := daily.over(30), forecast.New(usual, time.Minute), 0
	b.ReportAllocs()
	for b.Loop() {
		model.Observe(demand.Time(minute), demand.Values[minute%len(demand.Values)])
		minute++
	}
	b.ReportMetric(float64(slowestMinute()), "slowest-ns")
	b.ReportMetric(bytesOfAModel()/1024, "KiB/model")
}

// slowestMinute would show work that is done only now and then. Each minute of
// a week counts by the best of three runs, which leaves out the machine's pauses.
func slowestMinute() time.Duration {
	demand := daily.over(7)
	took := slices.Repeat([]time.Duration{time.Hour}, len(demand.Values))
	for range 3 {
		model := forecast.New(usual, time.Minute)
		for minute, value := range demand.Values {
			start := time.Now()
			model.Observe(demand.Time(minute), value)
			took[minute] = min(took[minute], time.Since(start))
		}
	}
	return slices.Max(took)
}

func bytesOfAModel() float64 {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	demand, models := daily.over(2), make([]*forecast.Model, 50)
	before := heap()
	for i := range models {
		models[i] = forecast.New(usual, time.Minute)
		for minute, value := range demand.Values {
			models[i].Observe(demand.Time(minute), value)
		}
	}
	defer runtime.KeepAlive(models)
	defer runtime.KeepAlive(demand)
	return (heap() - before) / float64(len(models))
}
