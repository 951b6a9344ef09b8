package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

func TestProviderServesPlainNames(t *testing.T) {
	t.Parallel()
	cluster.Datadog.Set("avg:plain.load{app:web,env:Live}.rollup(1)", 0.5)
	cluster.Datadog.Set("avg:plain.load{NOT debug:* AND zone IN (a,b)}.rollup(1)", 7)

	// The first request already has the value.
	path := servedMetricPath("default", "plain.load", "env=Live,app=web")
	must(t, providerServes(t, path, "500m")())
	must(t, providerServes(t, servedMetricPath("default", "plain.load", "zone in (b,a),!debug"), "7")())
	must(t, providerRefuses(t, servedMetricPath("default", "plain.load", "app=other"), "no serie was found")())
	must(t, providerRefuses(t, servedMetricPath("default", "plain.load%7B*%7D,sum:x", ""), "not a Datadog metric name")())

	cluster.Datadog.Set("avg:plain.load{app:web,env:Live}.rollup(1)", 1.0/3)
	eventually(t, providerServes(t, path, "333333334n"))
}

func TestProviderScalesAnHPAOnAMixedCaseName(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	newDeployment(t, namespace, "till", 1)
	cluster.Datadog.Set("avg:Till.Sales{NOT kind:test AND shop IN (a,b) AND zone:east}.rollup(1)", 18)
	apply(t, namespace, `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: till}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: till}
  maxReplicas: 10
  metrics:
  - type: External
    external:
      metric:
        name: Till.Sales
        selector:
          matchLabels: {zone: east}
          matchExpressions:
          - {key: shop, operator: In, values: [b, a]}
          - {key: kind, operator: NotIn, values: [test]}
      target: {type: AverageValue, averageValue: "6"}
`)
	eventually(t, hasReplicas(t, namespace, "till", 3))
}

func TestProviderExamplesAndDatadogMetricStatus(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("avg:nginx.net.request_per_s{kube_deployment:nginx}.rollup(1)", 100)
	cluster.Datadog.SetSeries("aws.sqs.approximate_number_of_messages_visible",
		fakedatadog.Series{Value: fakedatadog.Constant(150), Lag: 20 * time.Minute, Newest: fakedatadog.Incomplete})
	newDeployment(t, namespace, "mailer", 1)
	for _, name := range []string{"hpa", "datadogmetric"} {
		example, err := os.ReadFile("../../manifests/examples/" + name + ".yaml")
		must(t, err)
		apply(t, namespace, string(example))
	}

	must(t, providerServes(t, servedMetricPath(namespace, "nginx.net.request_per_s", "kube_deployment=nginx"), "100")())
	eventually(t, hasReplicas(t, namespace, "mailer", 3))
	eventually(t, datadogMetricsShow(t, namespace,
		`^NAME ACTIVE VALID VALUE REFERENCES UPDATE TIME mail-backlog True True 150 hpa:`+namespace+`/mailer 2\dm$`))
	must(t, providerRefuses(t, servedMetricPath("default", "datadogmetric@"+namespace+":mail-backlog", ""), "--allow-cross-namespace-references")())

	kubectl(t, "delete", "hpa", "mailer", "-n", namespace)
	eventually(t, datadogMetricsShow(t, namespace, `mail-backlog False False 150 2\dm$`))
}

func TestProviderKeepsBadDatadogMetricsApart(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("apart.good", 4)
	cluster.Datadog.Set("apart.culprit", 5)
	apply(t, namespace, alwaysActiveMetric("undecodable", `query: "sum:apart.good{*}", maxAge: 10 minutes`)+
		alwaysActiveMetric("good", `query: "sum:apart.good{*}"`)+
		alwaysActiveMetric("culprit", `query: "sum:apart.culprit{*}"`))
	eventually(t, datadogMetricsShow(t, namespace, `culprit True True 5 \w+ good True True 4 \w+ undecodable True False 0`))
	must(t, providerRefuses(t, servedMetricPath(namespace, "datadogmetric@undecodable", ""), `spec.maxAge is "10 minutes"`)())

	const errorCondition = `-o=jsonpath={.status.conditions[?(@.type=='Error')].message}`
	neighbour := []string{"get", "datadogmetric", "good", "-n", namespace, `-o=jsonpath={.status.conditions[?(@.type=='Valid')].lastTransitionTime}`}
	validSince := kubectl(t, neighbour...)
	defer cluster.Datadog.Reject("apart.culprit", "Rule 'scope' did not match")()
	eventually(t, datadogMetricsShow(t, namespace, `Rule 'scope' did not match`, "culprit", errorCondition))
	cluster.Datadog.Set("apart.good", 6)
	eventually(t, datadogMetricsShow(t, namespace, `culprit True False 5 \w+ good True True 6`))
	if now := kubectl(t, neighbour...); now != validSince {
		t.Errorf("the neighbour was valid since %s, and now since %s", validSince, now)
	}

	apply(t, namespace, alwaysActiveMetric("culprit", `query: "max:apart.good{*}"`))
	eventually(t, providerServes(t, servedMetricPath(namespace, "datadogmetric@culprit", ""), "6"))
}

// KEDA's proxy mode calls the server itself, and puts a number in place of a 422.
func TestProviderAnswersKEDADirectly(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("keda.present", 12)
	cluster.Datadog.SetSeries("keda.late", fakedatadog.Series{Value: fakedatadog.Constant(1), Lag: 15 * time.Minute})
	defer cluster.Datadog.FailFor("keda.unprocessable", fakedatadog.Fault{Status: http.StatusUnprocessableEntity})()
	manifest := `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: keda}
rules: [{apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: keda}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda}
subjects: [{kind: ServiceAccount, name: default}]
`
	want := map[string]int{"present": 200, "absent": 422, "late": 500, "unprocessable": 500}
	for name := range want {
		manifest += alwaysActiveMetric(name, fmt.Sprintf(`query: "sum:keda.%s{*}"`, name))
	}
	apply(t, namespace, manifest)
	eventually(t, datadogMetricsShow(t, namespace, `absent True False .*late True False .*present True True .*unprocessable True False`))

	config := rest.AnonymousClientConfig(cluster.Tidemark.DirectConfig())
	var err error
	config.BearerToken, err = cluster.ServiceAccountToken(t.Context(), namespace, "default")
	must(t, err)
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	for name, code := range want {
		path, _, _ := strings.Cut(servedMetricPath(namespace, "datadogmetric@"+namespace+":"+name, ""), "?")
		reply, err := client.Get(cluster.Tidemark.URL + path)
		must(t, err)
		must(t, reply.Body.Close())
		if reply.StatusCode != code || reply.Header.Get("Retry-After") != "" {
			t.Errorf("%s: got %s with %v, want %d", name, reply.Status, reply.Header, code)
		}
	}
}
