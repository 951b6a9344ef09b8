package replay

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

var (
	monday = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	gap    = math.NaN()
	usual  = Rules{Capacity: 100, Startup: 3 * time.Minute}
)

func series(values ...float64) timeseries.Series {
	return timeseries.Series{Start: monday, Values: values}
}

// noisyDays is a daily cycle with noise, which calls for 10 to 40 replicas.
func noisyDays(days int) timeseries.Series {
	random := rand.New(rand.NewPCG(1, 2))
	demand := series(make([]float64, days*24*60)...)
	for t := range demand.Values {
		demand.Values[t] = (2500 - 1500*math.Cos(2*math.Pi*float64(t)/(24*60))) * math.Exp(0.05*random.NormFloat64())
	}
	return demand
}

// openWPA follows total demand at 100 a replica, as fast as a WPA can.
func openWPA() WPA {
	return WPA{Policy: decision.Policy{
		Min: 1, Max: 1000, Average: true, Modulo: 1, Metrics: []decision.Metric{{Name: "requests", Low: 100, High: 100}},
		Up:   decision.Pace{LimitPercent: 1000, Window: time.Minute},
		Down: decision.Pace{LimitPercent: 99, Window: time.Minute},
	}}
}

func predictiveWPA() WPA {
	wpa := openWPA()
	wpa.Policy.Predictive = &decision.Predictive{Goal: forecast.Goal{Capacity: 100, Budget: 0.01, Startup: 3 * time.Minute}, Apply: true}
	return wpa
}

func stockHPA(t testing.TB, averageValue float64) HPA {
	t.Helper()
	policy, err := hpa.Compile(&autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"},
		MaxReplicas:    1000,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: "requests"},
			Target: autoscalingv2.MetricTarget{AverageValue: resource.NewMilliQuantity(int64(math.Round(1000*averageValue)), resource.DecimalSI)},
		}}},
	})
	must(t, err)
	return HPA{Policy: policy}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
