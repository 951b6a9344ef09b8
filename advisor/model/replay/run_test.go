package replay

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

func TestRun(t *testing.T) {
	rise := []float64{200, 200, 500, 500, 500, 500, 500, 500}
	early, err := decision.CompileSchedule(policyv1alpha1.Schedule{Start: "2 0 * * *", Duration: &metav1.Duration{Duration: 2 * time.Minute}, MinReplicas: ptr.To[int32](6)})
	must(t, err)

	for name, test := range map[string]struct {
		change            func(*WPA, *Rules)
		demand            []float64
		replicas, serving []int32
	}{
		"a rise is seen a minute later, and served three after that": {
			func(*WPA, *Rules) {}, rise, []int32{2, 2, 2, 5, 5, 5, 5, 5}, []int32{2, 2, 2, 2, 2, 2, 5, 5}},
		"a removed replica stops at once": {
			func(*WPA, *Rules) {}, []float64{500, 100, 100}, []int32{5, 5, 1}, []int32{5, 5, 1}},
		"lag delays the decision": {
			func(_ *WPA, r *Rules) { r.Lag = 2 * time.Minute }, rise, []int32{2, 2, 2, 2, 5, 5, 5, 5}, []int32{2, 2, 2, 2, 2, 2, 2, 5}},
		"part of a minute of start-up counts as a whole one": {
			func(_ *WPA, r *Rules) { r.Startup = 70 * time.Second }, rise, []int32{2, 2, 2, 5, 5, 5, 5, 5}, []int32{2, 2, 2, 2, 2, 5, 5, 5}},
		"with no start-up a replica serves at once": {
			func(_ *WPA, r *Rules) { r.Startup = 0 }, rise, []int32{2, 2, 2, 5, 5, 5, 5, 5}, []int32{2, 2, 2, 5, 5, 5, 5, 5}},
		"a per-replica metric is not answered twice while pods start": {
			func(a *WPA, _ *Rules) { a.Policy.Average = false }, rise, []int32{2, 2, 2, 5, 5, 5, 5, 5}, []int32{2, 2, 2, 2, 2, 2, 5, 5}},
		"starting pods are not ready": {
			func(a *WPA, _ *Rules) { a.Policy.MinAvailablePercent = 90 },
			[]float64{200, 500, 900, 900, 900, 900}, []int32{2, 2, 5, 5, 5, 9}, []int32{2, 2, 2, 2, 2, 5}},
		"unless they are within the readiness delay": {
			func(a *WPA, _ *Rules) { a.Policy.MinAvailablePercent, a.ReadinessDelay = 90, 90*time.Second },
			[]float64{200, 500, 900, 900, 900, 900}, []int32{2, 2, 5, 9, 9, 9}, []int32{2, 2, 2, 2, 2, 5}},
		"a gap fails the metric once its value has expired": {
			func(a *WPA, _ *Rules) { a.Policy.FallbackReplicas, a.Policy.FallbackAfter = 7, time.Minute },
			[]float64{200, gap, gap, gap, gap, 200, 200}, []int32{2, 2, 2, 2, 7, 7, 7}, []int32{2, 2, 2, 2, 2, 2, 2}},
		"schedules follow the history's clock": {
			func(a *WPA, r *Rules) { a.Policy.Schedules, r.Startup = []decision.ScheduledBounds{early}, 0 },
			[]float64{200, 200, 200, 200, 200}, []int32{2, 2, 6, 6, 2}, []int32{2, 2, 6, 6, 2}},
		"an idle target goes to zero and wakes": {
			func(a *WPA, r *Rules) { a.Policy.ZeroAfter, r.Startup = time.Minute, time.Minute },
			[]float64{100, 0, 0, 0, 100, 100, 100}, []int32{1, 1, 1, 0, 0, 1, 1}, []int32{1, 1, 1, 0, 0, 0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			wpa, rules := openWPA(), usual
			test.change(&wpa, &rules)
			var replicas, serving []int32
			for _, minute := range Run(wpa, series(test.demand...), rules) {
				replicas, serving = append(replicas, minute.Replicas), append(serving, minute.Serving)
			}
			if !slices.Equal(replicas, test.replicas) || !slices.Equal(serving, test.serving) {
				t.Errorf("got replicas %v serving %v, want %v serving %v", replicas, serving, test.replicas, test.serving)
			}
		})
	}
}

func TestHPAOnAPerReplicaMetricSettlesAtTheNeed(t *testing.T) {
	for _, source := range []autoscalingv2.MetricSourceType{autoscalingv2.ExternalMetricSourceType, autoscalingv2.PodsMetricSourceType} {
		autoscaler := stockHPA(t, 100)
		if autoscaler.Policy.Metrics[0].Type = source; source == autoscalingv2.ExternalMetricSourceType {
			autoscaler.Policy.Metrics[0].TargetType = autoscalingv2.ValueMetricType
		}
		run := Run(autoscaler, series(append([]float64{200}, slices.Repeat([]float64{580}, 20)...)...), usual)
		if got := run[len(run)-1]; got.Replicas != 6 || got.Serving != 6 {
			t.Errorf("%s: ended at %+v, want 6 replicas", source, got)
		}
	}
}

func TestNoDecisionDependsOnLaterData(t *testing.T) {
	const cut = 4 * 24 * 60
	demand := noisyDays(5)
	demand.Values = demand.Values[:cut+30]
	altered := series(slices.Clone(demand.Values)...)
	for minute := cut; minute < len(altered.Values); minute++ {
		altered.Values[minute] *= 3
	}
	for name, autoscaler := range map[string]Autoscaler{"WPA": openWPA(), "predictive": predictiveWPA(), "HPA": stockHPA(t, 80)} {
		before, after := Run(autoscaler, demand, usual), Run(autoscaler, altered, usual)
		if !slices.Equal(before[:cut+1], after[:cut+1]) {
			t.Errorf("%s: a decision up to minute %d saw that minute or a later one", name, cut)
		}
		if before[cut+1].Replicas >= after[cut+1].Replicas {
			t.Errorf("%s: the next decision ignored the rise", name)
		}
		if before[cut].Forecast != (name == "predictive") {
			t.Errorf("%s: forecast in force is %t", name, before[cut].Forecast)
		}
	}
}

func TestScore(t *testing.T) {
	rules := Rules{Capacity: 100, Startup: time.Minute, Warmup: time.Minute}
	wpa := openWPA()
	wpa.Policy.Max = 4
	demand := series(100, 300, 300, 300, gap, 500, 500, 500, 500)
	run := Run(wpa, demand, rules) // 1, 1, 3, 3, 3, 3, 4, 4, 4

	if diff := cmp.Diff(Score{Minutes: 7, ReplicaHours: 22.0 / 60, Overloaded: 6, LongestOverload: 4, ScaleEvents: 2}, Evaluate(run, demand, rules)); diff != "" {
		t.Error(diff)
	}
	if got, want := Ideal(demand, rules), 29.0/60; got != want {
		t.Errorf("ideal is %v, want %v", got, want)
	}
	if diff := cmp.Diff(map[string]int{TooLittleHeadroom: 4, "TooManyReplicas": 2}, Causes(run, demand, rules)); diff != "" {
		t.Error(diff)
	}
}

func TestDemandExactlyAtCapacityIsNoOverload(t *testing.T) {
	if need := (Rules{Capacity: 0.3}).Need(2.1); need != 7 {
		t.Errorf("2.1 needs %d replicas of 0.3, want 7", need)
	}
}

func BenchmarkReplay30Days(b *testing.B) {
	demand := noisyDays(30)
	for _, test := range []struct {
		name       string
		autoscaler Autoscaler
	}{{"WPA", openWPA()}, {"predictive", predictiveWPA()}, {"HPA", stockHPA(b, 80)}} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				Evaluate(Run(test.autoscaler, demand, usual), demand, usual)
			}
		})
	}
}

func TestAFallSettlesAndARiseDoesNot(t *testing.T) {
	eager := stockHPA(t, 100)
	eager.Policy.Down.Window = 0
	for name, autoscaler := range map[string]Autoscaler{"WPA": openWPA(), "HPA": eager} {
		var replicas []int32
		for _, minute := range Run(autoscaler, series(200, 400, 100, 100, 100, 100), Rules{Capacity: 100, Settling: 2 * time.Minute}) {
			replicas = append(replicas, minute.Replicas)
		}
		if want := []int32{2, 2, 4, 4, 4, 1}; !slices.Equal(replicas, want) {
			t.Errorf("%s: got %v, want %v", name, replicas, want)
		}
	}
}

func TestTheLargestOfSeveralMetricsDecides(t *testing.T) {
	wpa, hpa := openWPA(), stockHPA(t, 100)
	wpa.Policy.Metrics, hpa.Policy.Metrics = slices.Repeat(wpa.Policy.Metrics, 2), slices.Repeat(hpa.Policy.Metrics, 2)
	inputs := Inputs{Metrics: []Input{{}, {Total: series(1, 4, 4, 4, 4), Unit: 0.01}}}
	for name, autoscaler := range map[string]Tunable{"WPA": wpa, "HPA": hpa} {
		run := Run(autoscaler.Reading(inputs), series(200, 200, 200, 700, 700), Rules{Capacity: 100})
		if run[1].Replicas != 2 || run[2].Replicas != 4 || run[4].Replicas != 7 {
			t.Errorf("%s: got %+v", name, run)
		}
	}
}
