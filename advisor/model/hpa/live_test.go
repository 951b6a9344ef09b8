package hpa

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/yaml"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

func TestFiguresFromTheStatus(t *testing.T) {
	const (
		cpu    = `currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 160}}}]`
		object = `metrics: [{type: Object, object: {describedObject: {kind: Service, name: web}, metric: {name: hits}, target: {type: AverageValue, averageValue: 20}}}]`
		direct = `conditions: [{type: AbleToScale, reason: ReadyForNewScale}, {type: ScalingActive, status: "True"}, {type: ScalingLimited, status: "False"}]`
	)
	inactive := func(reason string) string {
		return `conditions: [{type: ScalingActive, status: "False", reason: ` + reason + `, message: oh}]`
	}
	for name, c := range map[string]struct {
		spec, status string
		target       Target
		reading      *Reading
		want         string
	}{
		"at today's count":        {"", "currentReplicas: 4, " + cpu, AllReady(4), nil, "AboveTarget 8: cpu is 160% of requests"},
		"from before a scale":     {"", "currentReplicas: 4, " + cpu, AllReady(8), nil, "AboveTarget 8: cpu was 160% of requests at 4 replicas"},
		"while pods start":        {"", "currentReplicas: 8, " + cpu, Target{8, 8, Pods{4, 4, 1, 3}}, nil, "UnsampledPods 8: .*starting or have no sample .4."},
		"before they are sampled": {"", "currentReplicas: 8, desiredReplicas: 8, " + cpu + ", " + direct, AllReady(8), nil, "AsReported 8: .*controller asked for 8"},
		"a rounded average": {object, `currentReplicas: 3, currentMetrics: [{type: Object, object: {metric: {name: hits}, current: {averageValue: 33334m}}}]`,
			AllReady(3), nil, "AboveTarget 5: hits of Service/web is 33.334 per pod"},
		"an average over a rollout's surge": {object, `currentReplicas: 4, currentMetrics: [{type: Object, object: {metric: {name: hits}, current: {averageValue: 40}}}]`,
			Target{4, 5, Pods{5, 5, 0, 0}}, nil, "AboveTarget 10: hits of Service/web is 40 per pod"},
		"another metric's figure": {"metrics: [" + perPod + "]", "currentReplicas: 4, " + cpu, AllReady(4), nil, "MetricFailed 4: .*shows no value"},
		"one left behind":         {"", "currentReplicas: 4, " + cpu + ", " + inactive("FailedGetResourceMetric"), AllReady(4), nil, "MetricFailed 4: .*FailedGetResourceMetric: oh"},
		"a value that only Tidemark has": {"metrics: [" + total + "]", inactive("FailedGetExternalMetric"), AllReady(4), &Reading{HasValue: true, Value: 60},
			"AboveTarget 6: .*\nControllerFailing 6"},
		"two HPAs on the same pods": {"metrics: [" + total + "]", inactive("AmbiguousSelector"), AllReady(4), &Reading{HasValue: true, Value: 60},
			"MetricFailed 4: .*AmbiguousSelector"},
		"the last good value scales down": {"metrics: [" + total + "]", "desiredReplicas: 4, conditions: [{type: AbleToScale, reason: ScaleDownStabilized}]",
			AllReady(4), &Reading{HasValue: true, Value: 20, Failure: "outage"}, "BelowTarget 2: .*\nMayBeHeld 2: .*now holds it at 4"},
		"its own zero": {"minReplicas: 0, metrics: [" + total + "]", "", AllReady(0), &Reading{HasValue: true, Value: 20}, "AboveTarget 2"},
		"a person's":   {"minReplicas: 0, metrics: [" + total + "]", inactive("ScalingDisabled"), AllReady(0), &Reading{HasValue: true, Value: 20}, "ScalingDisabled 0"},
	} {
		var status autoscalingv2.HorizontalPodAutoscalerStatus
		if err := yaml.Unmarshal([]byte("{"+c.status+"}"), &status); err != nil {
			t.Fatal(err)
		}
		policy := policyOf(t, c.spec)
		var out recommendationv1alpha1.Recommendation
		(&Live{Policy: policy, Status: ReadStatus(policy, &status), Target: c.target, Readings: []*Reading{c.reading}}).Recommend(&out, start)
		var got strings.Builder
		for _, step := range out.Steps {
			fmt.Fprintf(&got, "%s %d: %s\n", step.Reason, step.To, step.Message)
		}
		if !regexp.MustCompile("^" + c.want).MatchString(got.String()) {
			t.Errorf("%s: got\n%swant %s", name, &got, c.want)
		}
	}
}

func TestTheMaximumBeatsADisabledScaleDown(t *testing.T) {
	policy := policyOf(t, "behavior: {scaleDown: {selectPolicy: Disabled}}, metrics: ["+total+"]")
	for replicas, wantHeld := range map[int32]bool{policy.Max: true, policy.Max + 1: false} {
		var out recommendationv1alpha1.Recommendation
		(&Live{Policy: policy, Target: AllReady(replicas), Readings: []*Reading{{HasValue: true}}}).Recommend(&out, start)
		if heldBy := out.Constraints.ScaleDown.HeldBy; (heldBy != "") != wantHeld || out.Replicas.Recommended != policy.Max {
			t.Errorf("from %d it goes to %d, held by %q", replicas, out.Replicas.Recommended, heldBy)
		}
	}
}
