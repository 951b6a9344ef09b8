package compare

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func TestReplicasOfDryRunsAndFailingMetrics(t *testing.T) {
	const (
		wouldGrow = "spec: {dryRun: true}, status: {currentReplicas: 4, desiredReplicas: 6}"
		waits     = `spec: {dryRun: true}, status: {currentReplicas: 4, desiredReplicas: 4, conditions: [{type: AbleToScale, status: "False", reason: %s}]}`
		fails     = `status: {currentReplicas: 4, desiredReplicas: %d, conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric}]}`
		holds     = "replicas: {current: 4, recommended: 4}, steps: [{reason: %s, from: %d, to: 4}, {reason: DryRun}]"
		grows     = "replicas: {current: 4, recommended: 6}, steps: [{reason: AboveHighWatermark}, {reason: DryRun}]"
	)
	for name, test := range map[string]struct{ wpa, advice, want string }{
		"the decision began a window":          {wouldGrow, fmt.Sprintf(holds, "BackoffUpscale", 6), "6 6 Agrees"},
		"but Tidemark would go further":        {wouldGrow, fmt.Sprintf(holds, "BackoffUpscale", 9), "6 9 Differs"},
		"or the other way":                     {wouldGrow, fmt.Sprintf(holds, "BackoffDownscale", 3), "6 3 Differs"},
		"or sees no need":                      {wouldGrow, fmt.Sprintf(holds, "WithinWatermarks", 4), "6 4 Differs"},
		"the decision is newer than the value": {wouldGrow, fmt.Sprintf(holds, "SampleBeforeScale", 4), "6 4 NotCompared"},
		"somebody scaled to that very count":   {wouldGrow, "replicas: {current: 6, recommended: 9}", "6 9 NotCompared"},
		"both wait":                            {fmt.Sprintf(waits, "BackoffBoth"), fmt.Sprintf(holds, "BackoffUpscale", 6), "4 4 Agrees"},
		"the window has just ended":            {fmt.Sprintf(waits, "BackoffBoth"), grows, "4 6 NotCompared"},
		"only the other window was open":       {fmt.Sprintf(waits, "BackoffDownscale"), grows, "4 6 Differs"},
		"the metric never had data":            {fmt.Sprintf(fails, 0), fmt.Sprintf(holds, "MetricFailed", 4), "4 4 Agrees"},
		"it had, at another count":             {fmt.Sprintf(fails, 7), fmt.Sprintf(holds, "MetricFailed", 4), "4 4 Agrees"},
		"only Tidemark has data":               {fmt.Sprintf(fails, 0), grows, "4 6 Differs"},
	} {
		var object wpa
		var advice recommendationv1alpha1.Recommendation
		for text, into := range map[string]any{test.wpa: &object, test.advice: &advice} {
			if err := yaml.Unmarshal([]byte("{"+text+"}"), into); err != nil {
				t.Fatal(err)
			}
		}
		got := object.compare(&advice, 0)[0]
		if text := fmt.Sprint(number(got.Datadog), " ", number(got.Tidemark), " ", got.Result); text != test.want {
			t.Errorf("%s: got %s, want %s", name, text, test.want)
		}
	}
}
