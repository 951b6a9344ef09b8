package forecast_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

// traceGoal has a capacity large enough for the three decimals of an HPA's target.
var traceGoal = forecast.Goal{Capacity: 1 << 20, Budget: 0.01, Startup: 3 * time.Minute}

// BenchmarkTraces prints the table of docs/predictive.md.
func BenchmarkTraces(b *testing.B) {
	paths := shareddata.Glob(b, "traces/*.csv")
	rows := make([]comparison, len(paths))
	for b.Loop() {
		var running sync.WaitGroup
		for i, path := range paths {
			demand := readTrace(b, path)
			running.Go(func() { rows[i] = compare(b, demand) })
		}
		running.Wait()
	}

	var overloaded, waste, events, windowWaste, windowEvents []float64
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ntrace\tideal h\treplica-h\toverloaded\tscales/day\tminutes not in force"+
		strings.Repeat("\t| HPA\treplica-h\toverloaded\tscales/day\twaste ratio\tscales ratio", 2))
	for i, row := range rows {
		ours := row.predictive
		fmt.Fprintf(table, "%s\t%.0f\t%s\t%d", strings.TrimSuffix(filepath.Base(paths[i]), ".csv"), ours.ideal, ours, ours.Minutes-ours.Forecast)
		against := func(baseline tunedHPA, waste, events *[]float64) {
			wasteRatio, eventsRatio := ours.waste/baseline.waste, ours.EventsPerDay()/baseline.EventsPerDay()
			*waste, *events = append(*waste, wasteRatio), append(*events, eventsRatio)
			fmt.Fprintf(table, "\t| %d%% %.0fm\t%s\t%.2f\t%.2f", baseline.percent, baseline.window.Minutes(), baseline.result, wasteRatio, eventsRatio)
		}
		against(row.stock, &waste, &events)
		against(row.anyWindow, &windowWaste, &windowEvents)
		fmt.Fprintln(table)
		overloaded = append(overloaded, 100*ours.OverloadedShare())
	}
	table.Flush()
	b.ReportMetric(slices.Max(overloaded), "worst-overloaded-%")
	b.ReportMetric(median(waste), "median-waste")
	b.ReportMetric(slices.Max(waste), "worst-waste")
	b.ReportMetric(median(events), "median-scales")
	b.ReportMetric(median(windowWaste), "median-waste-tuned-window")
	b.ReportMetric(median(windowEvents), "median-scales-tuned-window")
}

func (r result) String() string {
	return fmt.Sprintf("%.0f\t%.2f%%\t%.0f", r.ReplicaHours, 100*r.OverloadedShare(), r.EventsPerDay())
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// readTrace rescales a trace, so that the 99th percentile of its first week needs 40 replicas.
func readTrace(t testing.TB, path string) timeseries.Series {
	t.Helper()
	demand := shareddata.Trace(t, path)
	week := slices.DeleteFunc(slices.Sorted(slices.Values(demand.Values[:7*day])), math.IsNaN)
	for minute := range demand.Values {
		demand.Values[minute] *= traceGoal.Capacity / (week[len(week)*99/100] / 40)
	}
	return demand
}

type comparison struct {
	predictive       result
	stock, anyWindow tunedHPA
}

type tunedHPA struct {
	result
	percent int
	window  time.Duration
}

func (h tunedHPA) keepsBudget() bool { return h.OverloadedShare() <= traceGoal.Budget }

func compare(t testing.TB, demand timeseries.Series) comparison {
	row := comparison{predictive: evaluate(predictive(traceGoal), demand, rulesFor(traceGoal, 7)), stock: tuneHPA(t, demand, hpa.DefaultDownWindow)}
	row.anyWindow = row.stock
	for _, window := range []time.Duration{15 * time.Minute, time.Hour} {
		if tuned := tuneHPA(t, demand, window); tuned.keepsBudget() && (tuned.waste < row.anyWindow.waste || !row.anyWindow.keepsBudget()) {
			row.anyWindow = tuned
		}
	}
	return row
}

// tuneHPA finds the highest target that keeps the budget, in steps of 2% of
// capacity, or else takes the lowest.
func tuneHPA(t testing.TB, demand timeseries.Series, window time.Duration) tunedHPA {
	tried := map[int]tunedHPA{}
	at := func(percent int) tunedHPA {
		if _, done := tried[percent]; !done {
			tried[percent] = tunedHPA{evaluate(stockHPA(t, percent, window), demand, rulesFor(traceGoal, 7)), percent, window}
		}
		return tried[percent]
	}
	best := 2 * max(1, sort.Search(50, func(i int) bool { return !at(2 * (i + 1)).keepsBudget() }))
	// Overload only mostly rises with the target, so the next two get a chance as well.
	for percent := best + 2; percent <= min(best+4, 100); percent += 2 {
		if at(percent).keepsBudget() {
			best = percent
		}
	}
	return at(best)
}

func stockHPA(t testing.TB, percent int, window time.Duration) replay.HPA {
	target := resource.NewMilliQuantity(int64(10*traceGoal.Capacity)*int64(percent), resource.DecimalSI)
	policy, err := hpa.Compile(&autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"},
		MaxReplicas:    1000,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: "requests"}, Target: autoscalingv2.MetricTarget{AverageValue: target},
		}}},
	})
	if err != nil {
		t.Error(err)
	}
	policy.Down.Window = window
	return replay.HPA{Policy: policy}
}

// The benchmark is too slow for every change, so this guards its budget on two short traces.
func TestKeepsItsBudgetOnRealDemand(t *testing.T) {
	for name, hpaWaste := range map[string]float64{"crane-daily-bursts": 6068 - 2252, "ms-mongo-level-shift": 3426 - 3026} {
		got := evaluate(predictive(traceGoal), readTrace(t, shareddata.Path(t, "traces/"+name+".csv")), rulesFor(traceGoal, 7))
		if got.OverloadedShare() > 0.0125 || got.waste > 1.1*hpaWaste || got.Forecast != got.Minutes {
			t.Errorf("%s: got %+v with a waste of %.0f, against the HPA's %.0f", name, got.Score, got.waste, hpaWaste)
		}
	}
}
