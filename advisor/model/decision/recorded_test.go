package decision_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

// recordedCase is one decision of Datadog's controller on a real API server.
type recordedCase struct {
	Name    string
	Spec    wpav1alpha1.Spec
	Metrics []struct {
		wpav1alpha1.Watermarks
		Value float64
	}
	Target struct {
		SpecReplicas, StatusReplicas int32
		// Foreign pods have no owner, so they never reach a decision.
		Pods struct{ Ready, Unready, Pending, Stuck, Failed, Terminating, Foreign int }
	}
	Before struct{ LastScaleSecondsAgo, AboveForSeconds, BelowForSeconds int32 }
	Expect struct {
		Replicas, Desired             int32
		Active, Above, Below, Limited bool
	}
}

func TestRecordedDecisions(t *testing.T) {
	content, err := os.ReadFile("testdata/recorded.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	count := 0
	for ; decoder.More(); count++ {
		var recorded recordedCase
		if err := decoder.Decode(&recorded); err != nil {
			t.Fatal(err)
		}
		t.Run(recorded.Name, recorded.check)
	}
	if count != 1198 {
		t.Errorf("read %d cases, want 1198", count)
	}
}

func (c *recordedCase) check(t *testing.T) {
	seen := decision.Observation{Replicas: c.Target.SpecReplicas, StatusReplicas: c.Target.StatusReplicas, Pods: c.pods()}
	c.Spec.ScaleTargetRef = wpav1alpha1.CrossVersionObjectReference{Kind: "Deployment", Name: "web"}
	for i, metric := range c.Metrics {
		c.Spec.Metrics = append(c.Spec.Metrics, wpav1alpha1.MetricSpec{
			Type:     wpav1alpha1.ExternalMetricSourceType,
			External: &wpav1alpha1.ExternalMetricSource{MetricName: fmt.Sprint("metric", i), Watermarks: metric.Watermarks},
		})
		seen.Samples = append(seen.Samples, fresh(metric.Value))
	}
	policy, err := spec.Compile(&c.Spec)
	if err != nil {
		t.Fatal(err)
	}
	ago := func(seconds int32) time.Time {
		if seconds == 0 {
			return time.Time{}
		}
		return now.Add(-spec.Seconds(seconds))
	}
	decided, _ := decision.Decide(policy, seen, decision.History{
		LastScale:  ago(c.Before.LastScaleSecondsAgo),
		AboveSince: ago(c.Before.AboveForSeconds),
		BelowSince: ago(c.Before.BelowForSeconds),
	}, now)

	got := c.Expect
	got.Replicas, got.Active = decided.Recommended, decided.Unusable == nil
	if c.Spec.DryRun {
		got.Replicas = decided.Current
	}
	if c.Expect.Active { // nothing more was recorded of the others
		got.Desired, got.Above, got.Below, got.Limited = decided.Recommended, decided.Above, decided.Below, decided.Limit != nil
	}
	if got != c.Expect {
		t.Errorf("got %+v, want %+v\nsteps: %+v", got, c.Expect, decided.Steps)
	}
}

func (c *recordedCase) pods() decision.Pods {
	counts, longAgo := c.Target.Pods, now.Add(-5*time.Hour)
	repeat := func(count int, state decision.PodState) []decision.PodState {
		return slices.Repeat([]decision.PodState{state}, count)
	}
	return decision.CountPods(slices.Concat(
		repeat(counts.Ready, decision.PodState{Phase: corev1.PodRunning, Ready: true, ReadyChanged: longAgo}),
		repeat(counts.Unready, decision.PodState{Phase: corev1.PodRunning, ReadyChanged: longAgo}),
		repeat(counts.Pending, decision.PodState{Phase: corev1.PodPending, ReadyChanged: now.Add(-time.Minute)}),
		repeat(counts.Stuck, decision.PodState{Phase: corev1.PodPending, ReadyChanged: longAgo}),
		repeat(counts.Failed, decision.PodState{Phase: corev1.PodFailed}),
		repeat(counts.Terminating, decision.PodState{Phase: corev1.PodRunning, Ready: true, ReadyChanged: longAgo, Terminating: true}),
	), spec.Seconds(c.Spec.ReadinessDelaySeconds), now)
}
