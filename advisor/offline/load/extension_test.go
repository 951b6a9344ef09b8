package load

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

const (
	readsPolicy = `{type: External, external: {metric: {name: scalingpolicy@p}, target: {type: AverageValue, averageValue: "1"}}}`
	readsHits   = `{type: External, external: {metric: {name: hits}, target: {type: AverageValue, averageValue: "90"}}}`
	readsCPU    = `{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 900m}}}`
	readsMemory = `{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}`
)

func extendedHPA(t *testing.T, controls string, metrics ...string) ([]Subject, []error) {
	text := "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {" +
		"scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 50, metrics: [" + strings.Join(metrics, ", ") + "]}}\n"
	if controls != "" {
		text += "---\n{apiVersion: tidemark.dev/v1alpha1, kind: ScalingPolicy, metadata: {name: p}, spec: {autoscalerRef: {kind: HorizontalPodAutoscaler, name: web}, " + controls + "}}\n"
	}
	return subjectsOf(t, "a", text)
}

func TestAnHPAIsLoadedWithItsPolicy(t *testing.T) {
	const applies = "predictive: {mode: Apply}"
	for _, c := range []struct {
		controls string
		metrics  []string
		want     string
	}{
		{applies, []string{readsPolicy, readsCPU, readsHits}, "forecasts hits among 2"},
		{applies, []string{readsMemory, readsCPU, readsPolicy}, "forecasts cpu among 2"},
		{applies, []string{readsMemory, readsPolicy}, "forecasts cpu among 2"},
		{applies, []string{readsPolicy}, "forecasts cpu among 1"},
		{"predictive: {}", []string{readsHits, readsPolicy}, "mode Advise"},
		{applies, []string{readsHits}, "does not read the ScalingPolicy"},
		{applies, []string{readsHits, strings.Replace(readsPolicy, `"1"`, `"2"`, 1)}, "cannot be replayed: the HPA's spec.metrics"},
		{"", []string{readsHits, readsPolicy}, "cannot be replayed: it reads"},
	} {
		subjects, refused := extendedHPA(t, c.controls, c.metrics...)
		got := fmt.Sprint(errors.Join(refused...))
		if len(subjects) == 1 {
			if got = strings.Join(subjects[0].Notes, "; "); subjects[0].Predicts {
				got = fmt.Sprintf("forecasts %s among %d", subjects[0].Forecast().Key(), len(subjects[0].Metrics))
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %q, want %q", c.controls, c.metrics, got, c.want)
		}
	}
}

func TestAnHPAIsReplayedAndPatchedBesideItsPolicysMetric(t *testing.T) {
	subjects, refused := extendedHPA(t, `schedules: [{name: sale, from: "2027-03-01T00:10:00Z", until: "2027-03-01T00:20:00Z", minReplicas: 21}]`, readsPolicy, readsHits)
	if refused != nil {
		t.Fatal(refused)
	}
	demand := timeseries.Series{Start: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)}
	for range 30 {
		demand.Values = append(demand.Values, 1800)
	}
	// 21 is within the tolerance of 20, so 23 is served.
	if run := replay.Run(subjects[0], demand, replay.Rules{Capacity: 90}); run[9].Replicas != 20 || run[10].Replicas != 23 || run[29].Replicas != 20 {
		t.Errorf("got %v, want 20, 23 during the schedule, and 20", run)
	}
	settings := subjects[0].Settings()
	settings.High = 70
	patch, err := subjects[0].Patch(settings)
	if got := fmt.Sprint(patch); err != nil || !strings.Contains(got, "name:hits] target:map[averageValue:70 ") || !strings.Contains(got, "name:scalingpolicy@p] target:map[averageValue:1 ") {
		t.Errorf("got %s, %v", got, err)
	}
}
