package forecast_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

// traceGoal has a capacity large enough for the three decimals of an HPA's target.
var traceGoal = forecast.Goal{Capacity: 1 << 20, Budget: 0.01, Startup: 3 * time.Minute}

// contenders are the ways to follow a forecast. The HPA has the example's safety net, and no spec.behavior.
func contenders(t testing.TB) []contender {
	through := stockHPA(t, int(100*findings.SafetyNet))
	through.Policy.Metrics, through.Controls = append(through.Policy.Metrics, hpa.MetricFor("web")), new(predictive(traceGoal).Policy.Controls)
	return []contender{{"WPA", predictive(traceGoal)}, {"HPA", through}}
}

type contender struct {
	name string
	replay.Autoscaler
}

// standing is a contender on one trace. waste and events are over those of the tuned HPA.
type standing struct {
	overloaded, waste, events float64
	byTheMinute               bool
}

// BenchmarkTraces prints the table of docs/predictive.md, and each trace's row of it.
func BenchmarkTraces(b *testing.B) {
	paths, all := slices.Concat(shareddata.Glob(b, "traces/*.csv"), shareddata.Glob(b, "traces/more/*.csv")), contenders(b)
	standings := make([][]standing, len(all))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ntrace\tby the minute\ttuned HPA\treplica-h\toverloaded\tscales/day"+strings.Repeat("\t|\treplica-h\toverloaded\tscales/day\twaste ratio\tscales ratio", len(all)))
	for b.Loop() {
		for _, path := range paths {
			demand := readTrace(b, path)
			tuned, percent := tuneHPA(b, demand)
			fmt.Fprintf(table, "%s\t%t\t%d%%\t%s", strings.TrimSuffix(filepath.Base(path), ".csv"), isByTheMinute(demand), percent, tuned)
			for i, contender := range all {
				got := evaluate(contender.Autoscaler, demand, rulesFor(traceGoal, 7))
				s := standing{100 * got.OverloadedShare(), got.waste / tuned.waste, got.EventsPerDay() / tuned.EventsPerDay(), isByTheMinute(demand)}
				standings[i] = append(standings[i], s)
				fmt.Fprintf(table, "\t| %s\t%s\t%.2f\t%.2f", contender.name, got, s.waste, s.events)
			}
			fmt.Fprintln(table)
		}
	}
	fmt.Fprintln(table, "\nthrough\ttraces\tworst overloaded\tmedian waste ratio\tmedian scales ratio\twaste ratios over 1")
	for i, contender := range all {
		for _, group := range []struct {
			name   string
			leaves func(standing) bool
		}{
			{"all", func(standing) bool { return false }},
			{"by the minute", func(s standing) bool { return !s.byTheMinute }},
			{"by 5 minutes", func(s standing) bool { return s.byTheMinute }},
		} {
			var overloaded, waste, events []float64
			losses := 0
			for _, s := range slices.DeleteFunc(slices.Clone(standings[i]), group.leaves) {
				if overloaded, waste, events = append(overloaded, s.overloaded), append(waste, s.waste), append(events, s.events); s.waste > 1 {
					losses++
				}
			}
			fmt.Fprintf(table, "%s\t%d %s\t%.2f%%\t%.2f\t%.2f\t%d\n", contender.name, len(waste), group.name, slices.Max(overloaded), median(waste), median(events), losses)
		}
	}
	table.Flush()
}

// isByTheMinute is false for a trace whose values each hold for five minutes.
func isByTheMinute(demand timeseries.Series) bool {
	for minute, value := range demand.Values {
		if minute%5 > 0 && math.Abs(value-demand.Values[minute-1]) > 0 {
			return true
		}
	}
	return false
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

// tuneHPA finds with hindsight the cheapest target that keeps the budget, in steps of 2% of capacity, or else takes the lowest.
func tuneHPA(t testing.TB, demand timeseries.Series) (tuned result, percent int) {
	for tried := 100; tried > 0; tried -= 2 {
		got := evaluate(stockHPA(t, tried), demand, rulesFor(traceGoal, 7))
		switch {
		case percent > 0 && got.waste > tuned.waste:
			return tuned, percent
		case got.OverloadedShare() <= traceGoal.Budget || tried == 2 && percent == 0:
			tuned, percent = got, tried
		}
	}
	return tuned, percent
}

func stockHPA(t testing.TB, percent int) replay.HPA {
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
	return replay.HPA{Policy: policy}
}

// The benchmark is too slow for every change, so this guards its budget on two short traces.
func TestKeepsItsBudgetOnRealDemand(t *testing.T) {
	for name, hpaWaste := range map[string]float64{"crane-daily-bursts": 6068 - 2252, "crane-smooth-daily": 5975 - 5375} {
		demand := readTrace(t, shareddata.Path(t, "traces/"+name+".csv"))
		for _, contender := range contenders(t) {
			got := evaluate(contender.Autoscaler, demand, rulesFor(traceGoal, 7))
			if got.OverloadedShare() > 0.0125 || got.waste > hpaWaste || got.Forecast != got.Minutes {
				t.Errorf("%s, %s: got %+v with a waste of %.0f, against the tuned HPA's %.0f", name, contender.name, got.Score, got.waste, hpaWaste)
			}
		}
	}
}
