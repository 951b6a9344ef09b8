package hpa

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var start = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

const (
	total   = `{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 10}}}`
	latency = `{type: External, external: {metric: {name: latency}, target: {type: Value, value: 100}}}`
	perPod  = `{type: Pods, pods: {metric: {name: sessions}, target: {type: AverageValue, averageValue: 10}}}`
)

func policyOf(t testing.TB, spec string) Policy {
	t.Helper()
	var written autoscalingv2.HorizontalPodAutoscalerSpec
	err := yaml.Unmarshal([]byte("{scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 50, "+spec+"}"), &written)
	if err != nil {
		t.Fatal(err)
	}
	policy, err := Compile(&written)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func steady(replicas int32, samples ...Sample) Observation {
	return Observation{Replicas: replicas, StatusReplicas: replicas, Ready: replicas, Samples: samples}
}

func path(d Decision) string {
	var steps []string
	for _, step := range d.Steps {
		steps = append(steps, fmt.Sprint(step.Reason, " ", step.To))
	}
	return strings.Join(steps, ", ")
}

func TestOnePass(t *testing.T) {
	on := func(metrics ...string) string { return "metrics: [" + strings.Join(metrics, ",") + "]" }
	up := func(rules string) string { return on(total) + ", behavior: {scaleUp: {" + rules + "}}" }
	const twoRates = "policies: [{type: Pods, value: 2, periodSeconds: 60}, {type: Percent, value: 35, periodSeconds: 60}]"
	failed := Sample{Failure: "no data"}
	for name, c := range map[string]struct {
		spec string
		seen Observation
		want string
	}{
		"on the upper edge":           {on(total), steady(10, Sample{Value: 110}), "WithinTolerance 10"},
		"on the lower edge":           {on(total), steady(10, Sample{Value: 90}), "WithinTolerance 10"},
		"a thousandth is rounded up":  {on(total), steady(10, Sample{Value: 110.0001}), "AboveTarget 12"},
		"a surge is adopted":          {on(total), Observation{10, 12, 10, []Sample{{Value: 120}}}, "WithinTolerance 12"},
		"Value goes by ready pods":    {on(latency), Observation{10, 10, 8, []Sample{{Value: 150}}}, "AboveTarget 12"},
		"the default is 80% of CPU":   {"", steady(4, Sample{Value: 120}), "AboveTarget 6"},
		"unready pods count as idle":  {"", steady(8, Sample{Value: 160, Pods: 4, Unready: 4}), "UnsampledPods 8"},
		"but not on the way down":     {"", steady(8, Sample{Value: 40, Pods: 4, Unready: 4}), "BelowTarget 2, MayBeHeld 2"},
		"missing pods use it all":     {"", steady(8, Sample{Value: 20, Pods: 6, Missing: 2}), "UnsampledPods 4, MayBeHeld 4"},
		"or sit on the target":        {on(perPod), steady(8, Sample{Value: 5, Pods: 6, Missing: 2}), "UnsampledPods 5, MayBeHeld 5"},
		"a figure keeps its count":    {on(perPod), steady(8, Sample{Value: 20, Pods: 4, Replicas: 4}), "AboveTarget 8"},
		"the controller knows better": {on(perPod), steady(8, Sample{Value: 20, AtMost: 8}), "AsReported 8"},
		"a failure allows up":         {on(total, latency), steady(4, Sample{Value: 60}, failed), "AboveTarget 6"},
		"a failure forbids down":      {on(total, latency), steady(4, Sample{Value: 10}, failed), "MetricFailed 4"},
		"no behavior doubles":         {on(total), steady(3, Sample{Value: 1e300}), "AboveTarget 2147483647, ScaleUpLimit 6"},
		"default behavior adds four":  {up(""), steady(3, Sample{Value: 200}), "AboveTarget 20, ScaleUpLimit 7"},
		"the larger policy":           {up(twoRates), steady(10, Sample{Value: 200}), "AboveTarget 20, ScaleUpLimit 14"},
		"the smaller policy":          {up("selectPolicy: Min, " + twoRates), steady(10, Sample{Value: 200}), "AboveTarget 20, ScaleUpLimit 12"},
		"disabled":                    {up("selectPolicy: Disabled"), steady(10, Sample{Value: 200}), "AboveTarget 20, ScaleUpLimit 10"},
		"a tolerance of its own":      {up("tolerance: 10m"), steady(10, Sample{Value: 102}), "AboveTarget 11"},
		"which leaves the other":      {up("tolerance: 10m"), steady(20, Sample{Value: 185}), "WithinTolerance 20"},
		"the maximum":                 {on(total), steady(40, Sample{Value: 900}), "AboveTarget 90, TooManyReplicas 50"},
		"the minimum":                 {on(total), steady(4, Sample{Value: -5}), "BelowTarget 0, TooFewReplicas 1, MayBeHeld 1"},
		"bounds need no metric":       {on(total), steady(60, failed), "TooManyReplicas 50"},
		"a person's zero":             {on(total), steady(0, Sample{Value: 90}), "ScalingDisabled 0"},
	} {
		if got, _ := Decide(policyOf(t, c.spec), c.seen, History{Unknown: true}, start); path(got) != c.want {
			t.Errorf("%s: got %s, want %s", name, path(got), c.want)
		}
	}
}

// run applies one decision a minute, and returns the counts.
func run(policy Policy, replicas int32, values ...float64) (counts []int32) {
	var history History
	for minute, value := range values {
		now := start.Add(time.Duration(minute) * time.Minute)
		decided, next := Decide(policy, steady(replicas, Sample{Value: value}), history, now)
		history, replicas = next.Scaled(replicas, decided.Recommended, now), decided.Recommended
		counts = append(counts, replicas)
	}
	return counts
}

func TestStories(t *testing.T) {
	for name, c := range map[string]struct {
		spec   string
		values []float64
		want   []int32
	}{
		"without behavior, a spike is chased after it has gone": {"", []float64{300, 40, 40, 40, 40, 40}, []int32{8, 16, 30, 30, 30, 4}},
		"with it, the count only waits":                         {"behavior: {}", []float64{300, 40, 40, 40, 40, 40}, []int32{8, 8, 8, 8, 8, 4}},
		"a rise must last":                                      {"behavior: {scaleUp: {stabilizationWindowSeconds: 120}}", []float64{80, 40, 80, 70, 80}, []int32{4, 4, 4, 7, 7}},
		"a policy counts its whole period": {
			"behavior: {scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Percent, value: 30, periodSeconds: 120}]}}",
			[]float64{80, 80, 10, 10, 10, 10, 10}, []int32{8, 8, 5, 5, 3, 3, 2}},
		"its own zero ends": {"minReplicas: 0, behavior: {scaleDown: {stabilizationWindowSeconds: 0}}", []float64{0, 0, 25}, []int32{0, 0, 3}},
	} {
		if got := run(policyOf(t, "metrics: ["+total+"], "+c.spec), 4, c.values...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAnUnknownHistoryNamesARecentScale(t *testing.T) {
	got, _ := Decide(policyOf(t, "behavior: {}"), steady(4, Sample{Value: 120}), History{Unknown: true, LastScale: start}, start.Add(time.Second))
	if last := got.Steps[len(got.Steps)-1]; last.Reason != MayBeHeld || !strings.Contains(last.Message, "09:00:15") {
		t.Errorf("got %+v", got.Steps)
	}
}

func TestAnyValuesKeepTheBounds(t *testing.T) {
	policies := []Policy{policyOf(t, ""), policyOf(t, "metrics: ["+total+"], behavior: {}"), policyOf(t, "minReplicas: 3, metrics: ["+latency+"]")}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		policy, values := policies[random.IntN(len(policies))], make([]float64, 10)
		for i := range values {
			values[i] = []float64{math.Float64frombits(random.Uint64()), 300 * random.Float64(), math.NaN(), math.Inf(1), 0}[random.IntN(5)]
		}
		counts := run(policy, max(random.Int32()>>random.IntN(31), 1), values...)
		if slices.Min(counts) < policy.Min || slices.Max(counts) > policy.Max {
			t.Fatalf("%v gave %v", values, counts)
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	policy, values := policyOf(b, "metrics: ["+total+"]"), slices.Repeat([]float64{100, 140, 90, 60}, 360)
	for b.Loop() {
		run(policy, 10, values...)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(values)), "ns/decision")
}
