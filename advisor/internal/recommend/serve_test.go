package recommend

import (
	"fmt"
	"math"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestServedValue(t *testing.T) {
	at := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	// Each has a target of 100, and 2 to 40 replicas.
	reader := func(target autoscalingv2.MetricTargetType, replicas int32) []hpa.Reader {
		policy := &hpa.Policy{Min: 2, Max: 40, Up: hpa.Rules{Tolerance: 0.1}, Down: hpa.Rules{Tolerance: 0.1}}
		return []hpa.Reader{{Policy: policy, Metric: hpa.Metric{TargetType: target, Target: 100_000}, Replicas: replicas, Min: 2}}
	}
	total := func(replicas int32) []hpa.Reader { return reader(autoscalingv2.AverageValueMetricType, replicas) }
	perPod := reader(autoscalingv2.ValueMetricType, 10)
	justScaled := reader(autoscalingv2.ValueMetricType, 10)
	justScaled[0].LastScale = at.Add(time.Second)

	fallen := func(peak, value float64) provider.Sample {
		return provider.Sample{Value: value, Timestamp: at, Higher: provider.Bucket{Value: peak, Timestamp: at.Add(-time.Minute)}}
	}
	doubted := func(value float64, doubt provider.Doubt) provider.Sample {
		return provider.Sample{Value: value, Timestamp: at, Doubt: doubt}
	}
	relieved := provider.Sample{Value: 200, Timestamp: at, Newer: provider.Bucket{Value: 105, Timestamp: at.Add(30 * time.Second)}}

	for name, c := range map[string]struct {
		sample  provider.Sample
		readers []hpa.Reader
		want    string
	}{
		"a fall waits until it has settled":          {fallen(950, 300), total(10), "950"},
		"for an unknown caller too":                  {fallen(950, 300), nil, "950"},
		"a peak that has passed only holds":          {fallen(2000, 300), total(10), "1000"},
		"what is left of it still adds":              {fallen(2000, 1500), total(10), "1500"},
		"a per-pod peak is not multiplied again":     {fallen(200, 40), perPod, "100"},
		"nor is a figure from before the last scale": {relieved, justScaled, "105"},
		"one from after it is":                       {relieved, perPod, "200"},
		"a resumed metric may not remove":            {doubted(300, provider.Unsettled), total(10), "Unsettled"},
		"but may add":                                {doubted(3000, provider.Unsettled), total(10), "3000"},
		"and is served where it changes nothing":     {doubted(30, provider.Unsettled), total(2), "30"},
		"an unknown caller might remove":             {doubted(3000, provider.Unsettled), nil, "Unsettled"},
		"unless the value is back where it was":      {doubted(3000, provider.Restored), nil, "3000"},
		"an overdue value may not remove":            {doubted(300, provider.Overdue), total(10), "Unsettled"},
		"an overdue value may add":                   {doubted(3000, provider.Overdue), total(10), "3000"},
		"a negative value is refused":                {doubted(-0.3, 0), total(10), "NegativeValue"},
		"also for an unknown caller":                 {doubted(-1, 0), nil, "NegativeValue"},
		"a total stays within 32 bits of replicas":   {doubted(1e14, 0), total(10), fmt.Sprint(100 * math.Pow(2, 30))},
		"so does a per-pod figure, times the pods":   {doubted(1e14, 0), perPod, fmt.Sprint(100 * math.Pow(2, 30) / 40)},
		"any value stays within 64 bits":             {doubted(1e300, 0), nil, "9e+15"},
	} {
		served, failure := servedValue("load", c.sample, c.readers)
		got := fmt.Sprint(served.Value)
		if failure != nil {
			got = string(failure.Reason)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCapForOneHPADoesNotLowerAnother(t *testing.T) {
	policy := &hpa.Policy{Min: 1, Max: 40}
	reader := func(milli int64) hpa.Reader {
		return hpa.Reader{Policy: policy, Metric: hpa.Metric{TargetType: autoscalingv2.AverageValueMetricType, Target: milli}, Replicas: 10, Min: 1}
	}
	_, failure := servedValue("bytes", provider.Sample{Value: 1e10}, []hpa.Reader{reader(1), reader(1e12)})
	if failure == nil || failure.Reason != provider.ReasonTooLarge {
		t.Errorf("got %v", failure)
	}
}
