package histories

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// cluster allows the rights that it lists, and notes what it is asked.
type cluster struct {
	rights []string
	broken error
	calls  []string
}

func (c *cluster) Authorize(_ context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
	right := strings.Join([]string{asked.GetUser().GetName(), asked.GetVerb(), asked.GetAPIGroup(), asked.GetResource(), asked.GetNamespace(), asked.GetName()}, " ")
	if slices.Contains(c.rights, right) {
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", c.broken
}

func (c *cluster) ExternalMetrics(namespace, _ string) ([]provider.Metric, error) {
	c.calls = append(c.calls, "look up")
	return []provider.Metric{{Namespace: namespace, Name: "load"}}, nil
}

func (c *cluster) Targets(string) (map[string]autoscalingv2.CrossVersionObjectReference, error) {
	return map[string]autoscalingv2.CrossVersionObjectReference{
		"hpa:web": {Kind: "deployment", Name: "web"},
		"kruise":  {APIVersion: "apps.kruise.io/v1beta1", Kind: "StatefulSet", Name: "ledger"},
	}, nil
}

func (c *cluster) Workloads(_ context.Context, namespace string, _, _ time.Time) (all []history.Workload, _ error) {
	c.calls = append(c.calls, "list")
	for _, name := range []string{"web", "ledger"} {
		all = append(all, history.Workload{Namespace: namespace, Kind: "Deployment", Name: name}, history.Workload{Namespace: namespace, Kind: "StatefulSet", Name: name})
	}
	return all, nil
}

func (c *cluster) History(_ context.Context, asked provider.HistoryRequest) (provider.History, error) {
	c.calls = append(c.calls, "fetch")
	if asked.Measures != nil {
		return provider.History{Workloads: make([][]provider.MetricHistory, len(asked.Workloads))}, nil
	}
	return provider.History{Until: noon.Add(5 * time.Minute), Metrics: []provider.MetricHistory{
		{Query: "avg:load{*}", Series: timeseries.Series{Start: noon, Values: []float64{math.NaN(), 0, 2, math.NaN(), 4}}},
		{Failure: &provider.Failure{Reason: provider.ReasonSeveralSeries, Message: "3 series"}},
	}}, nil
}

func (c *cluster) create(t *testing.T, autoscaler, replicas string, dryRun ...string) (*v1alpha1.MetricHistory, error) {
	return c.createWith(t, v1alpha1.MetricHistorySpec{Autoscaler: autoscaler, ReplicasMetric: &v1alpha1.MetricIdentifier{Name: replicas}}, dryRun...)
}

func (c *cluster) createWith(t *testing.T, spec v1alpha1.MetricHistorySpec, dryRun ...string) (*v1alpha1.MetricHistory, error) {
	ctx := request.WithUser(request.WithNamespace(t.Context(), "shop"), &user.DefaultInfo{Name: "analyst"})
	spec.From = metav1.NewTime(noon)
	asked := &v1alpha1.MetricHistory{Spec: spec}
	answer, err := (&Storage{Source: c, Authorizer: c, Clock: clock.RealClock{}}).Create(ctx, asked, nil, &metav1.CreateOptions{DryRun: dryRun})
	history, _ := answer.(*v1alpha1.MetricHistory)
	return history, err
}

var rights = []string{"analyst get autoscaling horizontalpodautoscalers shop web", "analyst list external.metrics.k8s.io pods shop "}

func TestGapsSplitSegmentsAndAFailureStaysWithItsMetric(t *testing.T) {
	history, err := (&cluster{rights: rights}).create(t, "hpa:web", "pods")
	if err != nil {
		t.Fatal(err)
	}
	at := func(minute int) metav1.Time { return metav1.NewTime(noon.Add(time.Duration(minute) * time.Minute)) }
	if diff := cmp.Diff(v1alpha1.MetricHistoryStatus{
		Until:    at(5),
		Metrics:  []v1alpha1.MetricSeries{{Name: "load", Query: "avg:load{*}", Segments: []v1alpha1.Segment{{Start: at(1), Values: []float64{0, 2}}, {Start: at(4), Values: []float64{4}}}}},
		Replicas: &v1alpha1.MetricSeries{Name: "pods", Reason: "SeveralSeries", Message: "3 series"},
	}, history.Status); diff != "" {
		t.Error(diff)
	}
}

func TestNothingIsLookedUpForARefusedRequest(t *testing.T) {
	for _, c := range []struct {
		autoscaler, replicas string
		broken               error
		want                 func(error) bool
	}{
		{"web", "pods", nil, apierrors.IsForbidden},
		{"hpa:other", "pods", nil, apierrors.IsForbidden},
		{"hpa:web", "payroll", nil, apierrors.IsForbidden},
		{"hpa:other", "pods", errors.New("no answer"), apierrors.IsInternalError},
		{"hpa:", "pods", nil, apierrors.IsInvalid},
		{"hpa:web", "pods/x", nil, apierrors.IsInvalid},
	} {
		cluster := &cluster{rights: rights, broken: c.broken}
		if _, err := cluster.create(t, c.autoscaler, c.replicas); !c.want(err) || len(cluster.calls) > 0 {
			t.Errorf("%s with %s got %v after %v", c.autoscaler, c.replicas, err, cluster.calls)
		}
	}
}

func TestACallerGetsOnlyTheWorkloadsThatItMayRead(t *testing.T) {
	const (
		hpa         = "get autoscaling horizontalpodautoscalers shop web"
		kruise      = "get datadoghq.com watermarkpodautoscalers shop kruise"
		deployments = "get apps deployments shop "
		inBank      = "get apps deployments bank web"
		web, bank   = "workloads: [{kind: Deployment, name: web}]", "workloads: [{kind: Deployment, name: web, namespace: bank}]"
	)
	for _, c := range []struct {
		spec   string
		rights []string
		want   string
	}{
		{"allWorkloads: true", nil, "[]"},
		{"allWorkloads: true", []string{hpa, kruise}, "[{shop Deployment web}]"},
		{"allWorkloads: true", []string{deployments}, "[{shop Deployment web} {shop Deployment ledger}]"},
		{"allWorkloads: true", []string{"get apps statefulsets shop ledger"}, "[{shop StatefulSet ledger}]"},
		{web, []string{hpa}, "[{shop Deployment web}]"},
		{web, []string{kruise, inBank}, "Forbidden"},
		{bank, []string{inBank}, "Forbidden"},
		{bank, []string{hpa, deployments, "create advisor.tidemark.dev metrichistories bank "}, "Forbidden"},
		{bank, []string{inBank, "create advisor.tidemark.dev metrichistories bank "}, "[{bank Deployment web}]"},
		{"{autoscaler: 'hpa:web', measures: [cpu]}", []string{hpa}, "[{shop Deployment web}]"},
		{"{autoscaler: 'hpa:web', measures: [cpu]}", []string{deployments}, "Forbidden"},
		{"{autoscaler: kruise, measures: [cpu]}", []string{kruise}, "[{shop StatefulSet.apps.kruise.io ledger}]"},
		{"{}", nil, "Invalid"},
		{"{autoscaler: kruise, allWorkloads: true}", nil, "Invalid"},
		{"{allWorkloads: true, measures: [disk]}", nil, "Invalid"},
		{"{allWorkloads: true, measures: [cpu, cpu]}", nil, "Invalid"},
		{"workloads: [{kind: Deployment, name: '*'}]", []string{deployments}, "Invalid"},
		{"workloads: [{kind: Pod, name: web}]", nil, "Invalid"},
	} {
		var spec v1alpha1.MetricHistorySpec
		if err := yaml.UnmarshalStrict([]byte(c.spec), &spec); err != nil {
			t.Fatal(err)
		}
		cluster := &cluster{}
		for _, right := range c.rights {
			cluster.rights = append(cluster.rights, "analyst "+right)
		}
		answer, err := cluster.createWith(t, spec)
		got := string(apierrors.ReasonForError(err))
		if err == nil {
			var workloads []struct{ namespace, kind, name string }
			for _, workload := range answer.Status.Workloads {
				workloads = append(workloads, struct{ namespace, kind, name string }{workload.Namespace, workload.Kind, workload.Name})
			}
			got = fmt.Sprint(workloads)
		}
		if got != c.want || err != nil && len(cluster.calls) > 0 {
			t.Errorf("%s with %q got %s (%v) after %v, want %s", c.spec, c.rights, got, err, cluster.calls, c.want)
		}
	}
}

func TestDryRunSpendsNoQuota(t *testing.T) {
	c := &cluster{rights: rights}
	if _, err := c.create(t, "hpa:web", "pods", metav1.DryRunAll); err != nil || !slices.Equal(c.calls, []string{"look up"}) {
		t.Errorf("got %v after %v", err, c.calls)
	}
}

func TestQueriesAndHPAsNeedTheirOwnRights(t *testing.T) {
	for right, spec := range map[string]v1alpha1.MetricHistorySpec{
		"analyst create datadoghq.com datadogmetrics shop ":         {Queries: []string{"avg:load{*}", "avg:pods{*}"}},
		"analyst get autoscaling horizontalpodautoscalers shop web": {Workloads: []v1alpha1.WorkloadReference{{Kind: history.HPA, Name: "web"}}},
	} {
		if _, err := (&cluster{rights: []string{"analyst get apps deployments shop web"}}).createWith(t, spec); !apierrors.IsForbidden(err) {
			t.Errorf("without %q: got %v", right, err)
		}
		if answer, err := (&cluster{rights: []string{right}}).createWith(t, spec); err != nil || len(answer.Status.Metrics) != len(spec.Queries) {
			t.Errorf("with %q: got %+v, %v", right, answer, err)
		}
	}
}
