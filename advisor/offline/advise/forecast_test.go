package advise

import (
	"maps"
	"math"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// opensAtNine triples within ten minutes each morning, which an HPA can meet only by a low target all day.
func opensAtNine(days int) timeseries.Series {
	cores := daily(days, 4, 0.01)
	for minute := range cores.Values {
		if since := minute%minutesPerDay - 9*60; since > 0 && since < 8*60 {
			cores.Values[minute] += 8 * min(float64(since)/10, 1)
		}
	}
	return cores
}

// withForecast loads the patched HPA with its policy.
func withForecast(t testing.TB, s *Service, f *Forecast, cores timeseries.Series) load.Subject {
	object := s.Subject.Object.DeepCopy()
	maps.Copy(object.Object["spec"].(load.Object), f.Patch["spec"].(load.Object))
	subject, err := load.Autoscaler(object, &unstructured.Unstructured{Object: f.Policy})
	must(t, err)
	must(t, subject.Feed(onCPU(cores), "", s.Pod))
	return subject
}

func TestForecastSavesWhatItsPrintedFilesDo(t *testing.T) {
	cores := opensAtNine(8)
	s := serviceOf(t, hpaOn(utilization("cpu", 50), 2, 60), onCPU(cores))
	item := Advise(s, DefaultOptions()).Item
	if item.Forecast == nil || item.Forecast.MonthlySaving <= 0 {
		t.Fatalf("got no forecast in %+v", item)
	}

	following := withForecast(t, s, item.Forecast, cores)
	rules := oneCore.Weakened(DefaultOptions().Headroom)
	rules.Warmup = 4 * 24 * time.Hour
	score := func(subject load.Subject) replay.Score {
		return replay.Evaluate(replay.Run(subject, cores, oneCore), cores, rules)
	}
	advised, got := score(patched(t, s, item, onCPU(cores))), score(following)
	if fewer := 100 * (1 - got.ReplicaHours/advised.ReplicaHours); math.Abs(fewer-item.Forecast.FewerReplicaHoursPercent) > 0.5 || fewer < 15 ||
		got.OverloadedShare() > max(leastBudget, item.Now.OverloadedPercent/100) || got.Forecast != got.Minutes || len(following.Notes) > 0 {
		t.Errorf("its files give %+v against %+v, with the notes %q; it promised %+v", got, advised, following.Notes, item.Forecast)
	}
}

func TestNoForecastIsAdvisedWhereItSavesNothing(t *testing.T) {
	for name, cores := range map[string]timeseries.Series{"at its minimum": constant(0.2, 8*minutesPerDay), "steady": constant(8, 8*minutesPerDay)} {
		if item := Advise(serviceOf(t, hpaOn(utilization("cpu", 80), 2, 60), onCPU(cores)), DefaultOptions()).Item; item.Forecast != nil || item.Verdict == NoAdvice {
			t.Errorf("%s: got %+v with %+v", name, item, item.Forecast)
		}
	}
}

// BenchmarkForecastAdviceOnTraces advises a fifth of the fleet on 14 days, follows each forecast that is offered, and scores the next 7.
func BenchmarkForecastAdviceOnTraces(b *testing.B) {
	const every = 5
	fleet, rules := traceFleet(b, 0), oneCore
	rules.Warmup = fitted * time.Minute
	var mu sync.Mutex
	var offered, safe, promised, saved float64
	for b.Loop() {
		inParallel(len(fleet)/every, func(i int) {
			s, cores := fleet[i*every].service(b)
			item := Advise(s, DefaultOptions()).Item
			if item.Forecast == nil {
				return
			}
			score := func(subject load.Subject) replay.Score {
				return replay.Evaluate(replay.Run(subject, cores, rules), cores, rules)
			}
			now, advised, got := score(patched(b, s, Item{}, onCPU(cores))), score(patched(b, s, item, onCPU(cores))), score(withForecast(b, s, item.Forecast, cores))
			mu.Lock()
			defer mu.Unlock()
			offered, promised, saved = offered+1, promised+item.Forecast.FewerReplicaHoursPercent, saved+100*(1-got.ReplicaHours/advised.ReplicaHours)
			if got.OverloadedShare() <= max(now.OverloadedShare(), leastBudget) {
				safe++
			}
		})
	}
	b.ReportMetric(float64(len(fleet)/every), "services")
	b.ReportMetric(offered/float64(b.N), "offered")
	b.ReportMetric(100*safe/offered, "%no-riskier")
	b.ReportMetric(promised/offered, "%promised")
	b.ReportMetric(saved/offered, "%saved")
}
