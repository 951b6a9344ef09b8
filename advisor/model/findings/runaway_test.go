package findings_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// runHPA follows the model of an HPA for an hour, a minute at a time, and returns its findings at the end.
func runHPA(t *testing.T, name string, target autoscalingv2.MetricTarget, value func(minute int, replicas int32) float64) string {
	policy, err := hpa.Compile(&autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"}, MaxReplicas: 12,
		Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: name}, Target: target,
		}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	var out recommendationv1alpha1.Recommendation
	var scales []recommendationv1alpha1.Scale
	replicas := int32(2)
	for minute := range 60 {
		now := time.Date(2027, 3, 1, 0, minute, 0, 0, time.UTC)
		out = recommendationv1alpha1.Recommendation{}
		live := hpa.Live{Policy: policy, Target: hpa.AllReady(replicas), Readings: []*hpa.Reading{{HasValue: true, Value: value(minute, replicas), Time: now}}}
		if to := live.Recommend(&out, now).Recommended; to > replicas {
			scales = slices.Insert(scales, 0, recommendationv1alpha1.Scale{Time: *out.Metrics[0].Timestamp, From: replicas, To: to, Metrics: out.Metrics})
			replicas = to
		}
	}
	return text(findings.HPA{
		Target: findings.Target{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, Policy: &policy, Live: &out, Scales: func() []recommendationv1alpha1.Scale { return scales },
		Sources: []findings.Source{{Live: true, Summary: query.Summary{Tree: query.Parse("avg:" + name + "{env:prod}")}}},
	}.Findings())
}

func TestAnHPAAtItsMaximumIsToldWhy(t *testing.T) {
	ten := resource.MustParse("10")
	byValue := autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: &ten}
	level := func(int, int32) float64 { return 15 }
	const pinned = "PinnedAtMax: spec.maxReplicas holds the target at 12 [^;]*; "
	for name, c := range map[string]struct {
		target autoscalingv2.MetricTarget
		value  func(int, int32) float64
		want   string
	}{
		"queue.size": {byValue, level, "MetricCannotMove: .*queue.*\n" + pinned + "the cause is MetricCannotMove .*"},
		"level":      {byValue, level, "MetricCannotMove: .* from 15 to 15 while the ready pods went from 2 to 12; .*\n" + pinned + "the cause is MetricCannotMove .*"},
		"mismatched": {autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, Value: &ten}, level, "TargetTypeMismatch: .*\n" + pinned + "the cause is TargetTypeMismatch .*"},
		"ramp":       {byValue, func(minute int, replicas int32) float64 { return float64(20+2*minute) / float64(replicas) }, pinned + "the Value target .* only if they lower it"},
		"step":       {byValue, func(_ int, replicas int32) float64 { return 200 / float64(replicas) }, pinned + "the Value target .*"},
		"total":      {autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: &ten}, func(int, int32) float64 { return 200 }, pinned + "raise it to 20 .*"},
	} {
		if got := runHPA(t, name, c.target, c.value); !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAValueDisprovesALiveDoubt(t *testing.T) {
	r := newRun(20, 100, 10)
	r.decide(50)
	r.source = findings.Source{Live: true, Summary: query.Summary{Tree: query.Parse("avg:aws.my-load{env:Prod}"), MaxAge: query.DefaultMaxAge}}
	r.expect(t, "")
	r.source.NoData = true
	r.expect(t, "ImpossibleMetricName: .*\nUpperCaseTag: .*\nMaxAgeTooShort: .*")
}
