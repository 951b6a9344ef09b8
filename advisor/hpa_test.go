package advisor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// addHPA gives it an External metric with a target of 10 a pod.
func (r *rig) addHPA(name, target, status string) {
	r.addHPAWith(name, target, "10", status)
}

func (r *rig) addHPAWith(name, target, averageValue, status string) {
	var hpa autoscalingv2.HorizontalPodAutoscaler
	if err := yaml.Unmarshal(fmt.Appendf(nil, `{metadata: {namespace: shop, name: %s, labels: {team: a}}, status: {%s}, spec: {scaleTargetRef: {%s}, maxReplicas: 9,
metrics: [{type: External, external: {metric: {name: load}, target: {type: AverageValue, averageValue: "%s"}}}]}}`, name, status, target, averageValue), &hpa); err != nil {
		r.t.Fatal(err)
	}
	if err := r.kube.Tracker().Add(&hpa); err != nil {
		r.t.Fatal(err)
	}
	r.await(func() bool { // again and again, since a fake watch misses what precedes it
		err := r.kube.Tracker().Update(autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), &hpa, hpa.Namespace)
		_, seen := r.Inputs.Autoscalers.HPAs.Get(hpa.Namespace, name)
		return err == nil && seen
	})
}

func TestHPAsAreListedWhereverTheirTargetsAre(t *testing.T) {
	r := newRig(t, "", "")
	r.reading = provider.Reading{Sample: &provider.Sample{Value: 40, Timestamp: r.clock.Now()}}
	const custom = "apiVersion: example.com/v1, kind: Fleet, name: "
	r.addHPA("watched", "apiVersion: apps/v1, kind: Deployment, name: web", "currentReplicas: 7")
	r.addHPA("absent", "apiVersion: apps/v1, kind: Deployment, name: gone", "currentReplicas: 7")
	r.addHPA("custom", custom+"a", "currentReplicas: 1, desiredReplicas: 3, conditions: [{type: AbleToScale, reason: SucceededRescale}]")
	r.addHPA("new", custom+"b", "")

	var got []string
	for _, listed := range r.Recommendations("shop", labels.SelectorFromSet(labels.Set{"team": "a"})) {
		got = append(got, fmt.Sprintf("%s %d>%d %s", listed.Name, listed.Replicas.Current, listed.Replicas.Recommended, listed.Steps[0].Reason))
	}
	want := []string{"hpa:absent 0>0 FailedGetScale", "hpa:custom 3>4 TargetFromStatus", "hpa:new 0>0 TargetAwaited", "hpa:watched 2>4 AboveTarget"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, found := r.Recommendation("shop", "hpa:web"); found {
		t.Error("the WPA web passed for an HPA")
	}
}

const deploymentNamed = "apiVersion: apps/v1, kind: Deployment, name: "

func showing(average string) string {
	return `currentReplicas: 2, currentMetrics: [{type: External, external: {metric: {name: load}, current: {averageValue: "` + average + `"}}}]`
}

func (r *rig) wantAdvice(name, want string) {
	r.t.Helper()
	advice, _ := r.Recommendation("shop", recommendationv1alpha1.HPAPrefix+name)
	got := fmt.Sprint(advice.Replicas.Current)
	for _, step := range advice.Steps {
		got += fmt.Sprint(", ", step.Reason, " ", step.To)
	}
	if got != want {
		r.t.Errorf("%s: got %q, want %q", name, got, want)
	}
	if text, err := json.Marshal(advice); err != nil || len(text) > 8<<10 {
		r.t.Errorf("%s takes %d bytes: %v", name, len(text), err)
	}
}

func TestAnotherProvidersMetricComesFromTheHPAsStatus(t *testing.T) {
	for name, reading := range map[string]provider.Reading{
		"a delegate's":                     {LiveOnly: "load", Sample: &provider.Sample{Value: 1}},
		"KEDA's, which has the APIService": {Failure: &provider.Failure{Reason: provider.ReasonOtherProvider, Message: "it is KEDA's"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", "")
			r.reading = reading
			r.addHPA("shown", deploymentNamed+"web", showing("15"))
			r.addHPA("unshown", deploymentNamed+"web", "currentReplicas: 2")
			r.wantAdvice("shown", "2, AboveTarget 3")
			r.wantAdvice("unshown", "2, MetricFailed 2")
		})
	}
}

func TestAnHPAOutsideTheWatchedNamespacesGoesByItsStatus(t *testing.T) {
	r := newRigWith(t, loadMetric, "", "", func(options *Options, _ *Dependencies) { options.namespaces = []string{"other"} })
	r.reading = provider.Reading{Sample: &provider.Sample{Value: 90, Timestamp: r.clock.Now()}}
	r.addHPA("far", deploymentNamed+"unseen", "currentReplicas: 7")
	r.wantAdvice("far", "7, TargetFromStatus 7, AboveTarget 9")
}

func TestAnEnormousHPAHurtsOnlyItself(t *testing.T) {
	r := newRig(t, "", "")
	r.reading = provider.Reading{LiveOnly: "load"}
	const web = deploymentNamed + "web"
	r.addHPAWith("target", web, "1e999999999", showing("15"))
	r.addHPAWith("zero", web, "0e999999999", showing("15"))
	r.addHPA("value", web, showing("1e999999999"))
	r.addHPA("negative", web, showing("-1e999999999"))
	r.addHPA("wordy", web, `conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric, message: `+strings.Repeat("x", 100_000)+"}]")
	r.addHPA("sound", web, showing("15"))
	for name, want := range map[string]string{
		"target": "2, BelowTarget 1, MayBeHeld 1", "zero": "2, FailedSpecCheck 2", "value": "2, AboveTarget 2147483647, ScaleUpLimit 4",
		"negative": "2, BelowTarget 0, TooFewReplicas 1, MayBeHeld 1", "wordy": "2, MetricFailed 2", "sound": "2, AboveTarget 3",
	} {
		r.wantAdvice(name, want)
	}
}
