package advisor

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

var policyCount = provider.Metric{Namespace: web.Namespace, Name: "scalingpolicy@web"}

// newHPARig has an HPA that follows a policy, for a target of some kind with two replicas.
func newHPARig(t *testing.T, apiVersion, kind, controls string) *rig {
	stock := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: apiVersion, Kind: kind, Name: web.Name}, MaxReplicas: 50,
			Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{
				Metric: autoscalingv2.MetricIdentifier{Name: policyCount.Name},
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse("1"))},
			}}},
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: 2, DesiredReplicas: 2},
	}
	return newRigWith(t, loadMetric, "autoscalerRef: {kind: HorizontalPodAutoscaler}, "+controls, "", withHPA(t, stock))
}

func withHPA(t *testing.T, stock *autoscalingv2.HorizontalPodAutoscaler) func(*Options, *Dependencies) {
	return func(_ *Options, deps *Dependencies) {
		if _, err := deps.Kube.AutoscalingV2().HorizontalPodAutoscalers(web.Namespace).Create(t.Context(), stock, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
}

func (r *rig) wantRefusal(reason provider.Reason) {
	r.t.Helper()
	served, err := r.Serve(r.t.Context(), policyCount)
	if failure, _ := errors.AsType[*provider.Failure](err); failure == nil || failure.Reason != reason {
		r.t.Errorf("served %v (%v), want %s", served.Value, err, reason)
	}
}

func TestPolicyIsNotServedBeforeAFreezeCouldBeKnown(t *testing.T) {
	r := newHPARig(t, "apps/v1", "Deployment", "pause: {scaleDown: true}")
	if served, err := r.Serve(t.Context(), policyCount); err != nil || served.Value != 2 {
		t.Errorf("served %v (%v), want 2", served.Value, err)
	}
	r.synced.Store(false)
	r.wantRefusal(provider.ReasonNotReady)
}

func TestPauseOfAnUnwatchedTargetServesNoCount(t *testing.T) {
	newHPARig(t, "argoproj.io/v1alpha1", "Rollout", "pause: {scaleDown: true}").wantRefusal(provider.ReasonUnsettled)
}

func TestScheduleRaisesTheMinimumShownForAnHPA(t *testing.T) {
	for scheduled, want := range map[int]int32{2: 2, 6: 6, 80: 50} {
		r := newHPARig(t, "apps/v1", "Deployment", fmt.Sprintf(`schedules: [{name: sale, from: "2000-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z", minReplicas: %d}]`, scheduled))
		advice, _ := r.Recommendation(web.Namespace, "hpa:web")
		if got := advice.Constraints; got.MinReplicas != want || got.ScaleDown.Limit != 2 {
			t.Errorf("under a schedule of %d, the minimum is %d and the limit down %d, want %d and 2", scheduled, got.MinReplicas, got.ScaleDown.Limit, want)
		}
	}
}

// KEDA would undo an edit of its HPA, which has only a label to show its maker where every trigger is on CPU.
func TestKEDAsHPAIsToldToGetATrigger(t *testing.T) {
	for label, want := range map[string]string{metricname.KEDALabel: "give its ScaledObject a metrics-api trigger", "team": "add to the HPA's spec.metrics"} {
		r := newRigWith(t, loadMetric, "autoscalerRef: {kind: HorizontalPodAutoscaler}, pause: {scaleDown: true}", "", withHPA(t, &autoscalingv2.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name, Labels: map[string]string{label: "web"}},
			Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: web.Name}, MaxReplicas: 50,
			},
		}))
		if advice, _ := r.Recommendation(web.Namespace, "hpa:web"); !strings.Contains(fmt.Sprint(advice.Findings), want) {
			t.Errorf("with the label %s, got %v, want %q", label, advice.Findings, want)
		}
	}
}

func TestSeriesOfAnHPAsPolicy(t *testing.T) {
	r := newHPARig(t, "argoproj.io/v1alpha1", "Rollout", "predictive: {}, pause: {scaleDown: true}")
	const want = `# HELP tidemark_hpa_forecast_in_force 1 while an HPA is asked for its forecast's replicas.
# TYPE tidemark_hpa_forecast_in_force gauge
tidemark_hpa_forecast_in_force{hpa_name="web",hpa_namespace="shop",state="Unsupported"} 0
# HELP tidemark_hpa_policy_replicas The replica count that an HPA's ScalingPolicy wants at least.
# TYPE tidemark_hpa_policy_replicas gauge
tidemark_hpa_policy_replicas{hpa_name="web",hpa_namespace="shop"} 2
`
	names := []string{"tidemark_hpa_forecast_in_force", "tidemark_hpa_forecast_replicas", "tidemark_hpa_policy_replicas"}
	if err := testutil.GatherAndCompare(r.deps.Registerer.(*prometheus.Registry), strings.NewReader(want), names...); err != nil {
		t.Error(err)
	}
	if r.deps.Gate.SetLeading(false); testutil.CollectAndCount(r.Policies) > 0 {
		t.Error("a follower repeats the leader's series")
	}
}
