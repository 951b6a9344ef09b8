package report

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

var start = time.Date(2027, 3, 1, 12, 0, 0, 400_000_000, time.UTC)

// reportOn decides for 10 replicas, with a band of 50 to 100 on metrics that are all named load.
func reportOn(now time.Time, past decision.History, samples ...decision.Sample) *Report {
	r := &Report{
		Meta: &metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: map[string]string{"example.com/team": "a\"b"}},
		Spec: &wpav1alpha1.Spec{}, Now: now, Samples: samples,
		Policy: decision.Policy{Min: 1, Max: 20, Modulo: 1, Up: decision.Pace{Window: time.Minute}, Down: decision.Pace{Window: time.Hour}},
	}
	for range samples {
		r.Policy.Metrics = append(r.Policy.Metrics, decision.Metric{Name: "load", Low: 50, High: 100})
		r.Spec.Metrics = append(r.Spec.Metrics, wpav1alpha1.MetricSpec{External: &wpav1alpha1.ExternalMetricSource{}})
	}
	seen := decision.Observation{Replicas: 10, StatusReplicas: 10, Pods: decision.Pods{Counted: 10, Ready: 10}, Samples: samples}
	r.Decision, r.History = decision.Decide(r.Policy, seen, past, now)
	return r
}

func sampleOf(value float64) decision.Sample {
	return decision.Sample{HasValue: true, Value: value, Time: start.Add(time.Second)}
}

func TestOnlyAChangeOfStateIsUrgent(t *testing.T) {
	first := reportOn(start, decision.History{}, sampleOf(60)).Status(&wpav1alpha1.Status{})
	for value, same := range map[float64]bool{90: true, 120: false, 0: false} {
		next := reportOn(start.Add(time.Minute), decision.History{}, sampleOf(value)).Status(&first)
		if SameState(&first, &next) != same {
			t.Errorf("from 60 to %v: same state is %v", value, !same)
		}
	}
}

func TestHistorySurvivesStatus(t *testing.T) {
	r := reportOn(start, decision.History{LastScale: start}, sampleOf(120), sampleOf(10), decision.Sample{Failure: "down"})
	stored := r.Status(&wpav1alpha1.Status{})
	later := start.Add(time.Second)
	recalled := Recall(&stored, later)
	for _, moment := range []time.Time{recalled.LastScale, recalled.AboveSince, recalled.BelowSince, recalled.FailingSince} {
		if moment.Before(start) || moment.Sub(start) > time.Second {
			t.Errorf("recalled %+v; want each time no earlier than %v, and within a second", recalled, start)
		}
	}
	if again := reportOn(later, recalled, r.Samples...).Status(&stored); !SameState(&stored, &again) {
		t.Errorf("a restart changes the status from\n%+v to\n%+v", stored, again)
	}
	if early := start.Add(-time.Hour); !Recall(&stored, early).LastScale.Equal(early) {
		t.Error("a scale in the future was believed")
	}
}

func TestAbleToScaleFollowsTheWindows(t *testing.T) {
	for age, want := range map[time.Duration]decision.Reason{
		time.Second: "SuccessfulScale", 30 * time.Second: "BackoffBoth", time.Minute: "BackoffDownscale", time.Hour: "ReadyForScale",
	} {
		if got := reportOn(start.Add(age), decision.History{LastScale: start}, sampleOf(60)).ableToScale().Reason; got != want {
			t.Errorf("%v after a scale: %s, want %s", age, got, want)
		}
	}
}

func TestTroubleIsToldOnce(t *testing.T) {
	var none wpav1alpha1.Status
	failing := reportOn(start, decision.History{}, decision.Sample{Failure: "down"}).Status(&none)
	if got := Warnings(&none, &failing); len(got) != 1 || got[0].Reason != "FailedGetExternalMetric" {
		t.Errorf("got %v", got)
	}
	if got := Warnings(&failing, &failing); len(got) > 0 {
		t.Errorf("told again: %v", got)
	}
}

func TestQuantity(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0", 100.0 / 3: "33333m", 0.00012341: "123400n", -2.5: "-2500m", 1e12: "1T", 1e21: "1e+21", 1e-300: "0",
	} {
		if got := quantity(value); got.String() != want {
			t.Errorf("%v: got %s, want %s", value, &got, want)
		}
	}
}
