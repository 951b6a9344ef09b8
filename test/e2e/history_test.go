package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// minuteOfDay differs in every minute, so that a coarser bucket would show.
func minuteOfDay(at time.Time) float64 { return float64(at.Unix() / 60 % 1440) }

// analyst asks for 30 hours of history with kubectl, and starts with no rights.
type analyst struct {
	t                     *testing.T
	namespace, kubeconfig string
	from, until           time.Time
}

func newAnalyst(t *testing.T, namespace string) analyst {
	kubectl(t, "-n", namespace, "create", "serviceaccount", "analyst")
	kubeconfig, err := cluster.ServiceAccountKubeconfig(t.Context(), namespace, "analyst")
	must(t, err)
	until := time.Now().Add(-5 * time.Minute).UTC().Truncate(time.Minute)
	return analyst{t, namespace, kubeconfig, until.Add(-30 * time.Hour), until}
}

func (a analyst) grant(name, role string) {
	kubectl(a.t, "-n", a.namespace, "create", "rolebinding", name, role, "--serviceaccount="+a.namespace+":analyst")
}

func (a analyst) create(spec string) (history v1alpha1.MetricHistory, err error) {
	file := filepath.Join(a.t.TempDir(), "history.yaml")
	must(a.t, os.WriteFile(file, fmt.Appendf(nil, "apiVersion: advisor.tidemark.dev/v1alpha1\nkind: MetricHistory\nspec: {from: %q, until: %q, %s}",
		a.from.Format(time.RFC3339), a.until.Format(time.RFC3339), spec), 0o600))
	output, err := cluster.KubectlAs(a.t.Context(), a.kubeconfig, "-n", a.namespace, "create", "-f", file, "-o", "yaml")
	must(a.t, yaml.UnmarshalStrict([]byte(output), &history))
	return history, err
}

func (a analyst) refused(spec, pattern string) {
	a.t.Helper()
	eventually(a.t, func() error {
		_, err := a.create(spec)
		return matching(pattern, []string{fmt.Sprint(err)})
	})
}

// gets waits for the cluster's name and then each series, as KIND/NAME MEASURE=VALUE, each one value throughout.
func (a analyst) gets(spec string, want ...string) {
	a.t.Helper()
	eventually(a.t, func() error {
		history, err := a.create(spec)
		got := []string{history.Status.ClusterName}
		for _, workload := range history.Status.Workloads {
			for _, series := range workload.Measures {
				if len(series.Segments) != 1 || len(series.Segments[0].Values) != 30*60 {
					return fmt.Errorf("%s of %s has gaps: %s", series.Name, workload.Name, series.Message)
				}
				got = append(got, fmt.Sprintf("%s/%s %s=%v", workload.Kind, workload.Name, series.Name, slices.Compact(series.Segments[0].Values)))
			}
		}
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("got %q, want %q", got, want)
		}
		return err
	})
}

func TestWorkloadHistoryFollowsRBAC(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	newAutoscaled(t, namespace, "witness", 1) // whose pod shows which cluster this is
	source := func(value float64, clusterName, workload string) fakedatadog.Series {
		return fakedatadog.Series{Value: fakedatadog.Constant(value), Tags: []string{"kube_cluster_name:" + clusterName, "kube_namespace:" + namespace, workload}}
	}
	const web, payroll, ledger = "kube_deployment:web", "kube_deployment:payroll", "kube_stateful_set:ledger"
	usage := []fakedatadog.Series{source(1e9, "demo", web), source(5e8, "demo", web), source(9e9, "demo", payroll), source(2e9, "demo", ledger)}
	cluster.Datadog.AddSeries("kubernetes.cpu.usage.total", usage...)
	cluster.Datadog.AddSeries("kubernetes_state.deployment.replicas_desired", source(2, "demo", web), source(9, "demo", payroll))
	cluster.Datadog.AddSeries("kubernetes_state.statefulset.replicas_desired", source(3, "demo", ledger))
	apply(t, namespace, `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: front}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}`)

	analyst := newAnalyst(t, namespace)
	kubectl(t, "-n", namespace, "create", "role", "front", "--verb=get", "--resource=horizontalpodautoscalers", "--resource-name=front")
	kubectl(t, "-n", namespace, "create", "role", "ledger", "--verb=get", "--resource=statefulsets", "--resource-name=ledger")
	analyst.grant("front", "--role=front")
	analyst.grant("ledger", "--role=ledger")
	analyst.grant("history", "--clusterrole=tidemark-history")

	analyst.gets(`autoscaler: "hpa:front", measures: [cpu, replicas]`, "demo", "Deployment/web cpu=[1.5]", "Deployment/web replicas=[2]")
	analyst.gets(`allWorkloads: true, measures: [cpu]`, "demo", "Deployment/web cpu=[1.5]", "StatefulSet/ledger cpu=[2]")
	analyst.gets(`workloads: [{kind: StatefulSet, name: ledger}], measures: [replicas]`, "demo", "StatefulSet/ledger replicas=[3]")
	analyst.refused(`workloads: [{kind: Deployment, name: payroll}]`, `Forbidden.*"payroll".*allowed to get resource "deployments"`)
	analyst.refused(`workloads: [{kind: Deployment, name: web, namespace: default}]`, `Forbidden.*create resource "metrichistories".*"default"`)
	analyst.refused(`workloads: [{kind: Deployment, name: "*"}]`, `workloads\[0\].name: Invalid`)
	analyst.refused(`autoscaler: "hpa:front"`, `no External metric.*set spec.measures`)

	cluster.Datadog.AddSeries("kubernetes.cpu.usage.total", source(7e9, "staging", web))
	analyst.gets(`autoscaler: "hpa:front", measures: [cpu]`, "demo", "Deployment/web cpu=[1.5]")
}

func TestMetricHistoryFollowsRBAC(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 1)
	cluster.Datadog.SetSeries(web.metric(), fakedatadog.Series{Value: minuteOfDay, Interval: 30 * time.Second})
	cluster.Datadog.Set(web.metric()+".replicas", 4)
	web.start("spec: {maxReplicas: 1}")
	web.explains(".")

	analyst := newAnalyst(t, web.namespace)
	grant, create, refused, from, until := analyst.grant, analyst.create, analyst.refused, analyst.from, analyst.until

	// Each refusal asks about another object than the grant after it, as Tidemark remembers refusals for 10 s.
	refused("autoscaler: web", `cannot create resource "metrichistories"`)
	grant("history", "--clusterrole=tidemark-history")
	refused("autoscaler: absent", `Forbidden.*must also be allowed to get resource "watermarkpodautoscalers"`)
	refused(`autoscaler: "hpa:web"`, `Forbidden.*must also be allowed to get resource "horizontalpodautoscalers"`)
	refused("autoscaler: web, untill: now", `unknown field "spec.untill"`)
	grant("view", "--clusterrole=tidemark-view")
	refused("autoscaler: unknown", `NotFound.*"unknown" not found`)
	refused("autoscaler: web, replicasMetric: {name: payroll}", `Forbidden.*must also be allowed to list resource "payroll"`)
	grant("metrics", "--clusterrole=tidemark-external-metrics-reader")

	var history v1alpha1.MetricHistory
	eventually(t, func() (err error) {
		history, err = create(fmt.Sprintf("autoscaler: web, replicasMetric: {name: %s.replicas}", web.metric()))
		if err == nil && !history.Status.Until.Time.Equal(until) {
			err = fmt.Errorf("the answer ends at %s, want %s", history.Status.Until, until)
		}
		return err
	})
	var want []float64
	for at := from; at.Before(until); at = at.Add(time.Minute) {
		want = append(want, minuteOfDay(at))
	}
	if got := history.Status.Metrics[0].Segments; len(got) != 1 || !got[0].Start.Time.Equal(from) || !slices.Equal(got[0].Values, want) {
		t.Errorf("got %.300v, want each minute's own value from %s", fmt.Sprint(got), from)
	}
	if got := history.Status.Replicas.Segments[0].Values; !slices.Equal(got, slices.Repeat([]float64{4}, len(want))) {
		t.Errorf("got replicas %.300v, want 4 throughout", fmt.Sprint(got))
	}

	queries := fmt.Sprintf(`queries: ["avg:%s.replicas{*}"]`, web.metric())
	refused(queries, `Forbidden.*create resource "datadogmetrics"`)
	kubectl(t, "-n", web.namespace, "create", "role", "writer", "--verb=create", "--resource=datadogmetrics")
	grant("writer", "--role=writer")
	eventually(t, func() (err error) { history, err = create(queries); return err })
	if got := history.Status.Metrics[0].Segments[0].Values; !slices.Equal(slices.Compact(got), []float64{4}) {
		t.Errorf("the query gave %.300v, want 4 throughout", fmt.Sprint(got))
	}

	prints(t, `allWorkloads\s+<boolean>`, "explain", "metrichistory.spec")
	if all := kubectl(t, "-n", web.namespace, "get", "all"); !strings.Contains(all, "deployment.apps/web") {
		t.Errorf("kubectl get all printed:\n%s", all)
	}
}
