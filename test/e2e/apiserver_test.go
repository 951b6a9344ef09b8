package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
)

// callReplica goes around kube-apiserver, with no credentials but those in header.
func callReplica(t *testing.T, path string, header http.Header) (status int, body string) {
	t.Helper()
	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(cluster.Tidemark.DirectConfig()))
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, cluster.Tidemark.URL+path, nil)
	must(t, err)
	request.Header = header
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(content)
}

func TestAPIServesAnExternalMetric(t *testing.T) {
	t.Parallel()
	cluster.Datadog.Set("avg:api.Queue.depth{env:prod}.rollup(1)", 0.5)
	var list metricsv1beta1.ExternalMetricValueList
	must(t, json.Unmarshal([]byte(kubectl(t, "get", "--raw", servedMetricPath("default", "api.Queue.depth", "env=prod"))), &list))
	if len(list.Items) != 1 {
		t.Fatalf("got %d items, want 1", len(list.Items))
	}
	if item := list.Items[0]; item.MetricName != "api.queue.depth" || item.Value.String() != "500m" || item.Timestamp.IsZero() {
		t.Errorf("got %+v", item)
	}

	_, err := cluster.Kubectl(t.Context(), "get", "--raw", servedMetricPath("default", "api.Queue.depth", "shard>3"))
	expectPatterns(t, fmt.Sprint(err), `BadRequest.*cannot be compared as numbers`)

	series, err := cluster.Tidemark.Get(t.Context(), "/metrics")
	must(t, err)
	expectPatterns(t, series,
		`^external_metrics_api_requests\{handler="get",in_error="false"\} [1-9]`,
		`^external_metrics_api_elapsed_count\{handler="get",in_error="false"\} [1-9]`,
		`^apiserver_request_total\{`, `^rest_client_requests_total\{`, `^go_goroutines `)
}

func TestAPIIsDiscoverable(t *testing.T) {
	t.Parallel()
	// The command fails while another test's API group is registered and not yet served.
	var resources string
	eventually(t, func() (err error) {
		resources, err = cluster.Kubectl(t.Context(), "api-resources", "-o", "wide")
		return err
	})
	expectPatterns(t, resources,
		`^externalmetrics +external.metrics.k8s.io/v1beta1 +true +ExternalMetricValueList +get\b`,
		`^recommendations +advisor.tidemark.dev/v1alpha1 +true +Recommendation +get,list,watch *$`)
	expectPatterns(t, kubectl(t, "get", "--raw", "/apis/external.metrics.k8s.io/v1beta1"), `"name":"externalmetrics"`)

	// kube-apiserver fetches the documents in the background.
	for _, args := range [][]string{
		{"explain", "recommendation.replicas.proposed"},
		{"explain", "recommendation.replicas.proposed", "--output=plaintext-openapiv2"},
	} {
		var explanation string
		eventually(t, func() (err error) {
			explanation, err = cluster.Kubectl(t.Context(), args...)
			return err
		})
		expectPatterns(t, explanation, `proposed <integer>`, `count that the metrics ask for`)
	}
	for _, path := range []string{"/openapi/v2", "/openapi/v3/apis/external.metrics.k8s.io/v1beta1"} {
		document, err := cluster.Tidemark.Get(t.Context(), path)
		must(t, err)
		expectPatterns(t, document, `v1beta1.ExternalMetricValueList`)
	}
}

func TestAPIAuthorizesEachCaller(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	cluster.Datadog.Set("api.guarded", 3)
	paths := func(namespace string) []string {
		return []string{
			servedMetricPath(namespace, "api.guarded", ""),
			"/apis/advisor.tidemark.dev/v1alpha1/namespaces/" + namespace + "/recommendations",
		}
	}
	bearer := func(serviceAccount string) http.Header {
		token, err := cluster.ServiceAccountToken(t.Context(), namespace, serviceAccount)
		must(t, err)
		return http.Header{"Authorization": {"Bearer " + token}}
	}
	expectStatus := func(caller string, header http.Header, paths []string, want int) {
		t.Helper()
		for _, path := range paths {
			if status, body := callReplica(t, path, header); status != want {
				t.Errorf("%s got %d for %s, want %d: %s", caller, status, path, want, body)
			}
		}
	}

	withoutRights, err := cluster.ServiceAccountKubeconfig(t.Context(), namespace, "default")
	must(t, err)
	for _, path := range paths(namespace) {
		_, err := cluster.KubectlAs(t.Context(), withoutRights, "get", "--raw", path)
		expectPatterns(t, fmt.Sprint(err), `\(Forbidden\)`)
	}
	guarded := append(paths(namespace), "/metrics")
	expectStatus("a caller without RBAC", bearer("default"), guarded, http.StatusForbidden)
	expectStatus("no credentials", http.Header{}, guarded, http.StatusForbidden)
	expectStatus("forged headers", http.Header{"X-Remote-User": {"admin"}, "X-Remote-Group": {"system:masters"}}, guarded, http.StatusForbidden)
	expectStatus("a made-up token", http.Header{"Authorization": {"Bearer made-up"}}, guarded, http.StatusUnauthorized)
	if asked := cluster.Datadog.RequestsFor("api.guarded"); len(asked) > 0 {
		t.Errorf("refused callers caused %d requests to Datadog", len(asked))
	}

	apply(t, namespace, `
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules:
- {apiGroups: [external.metrics.k8s.io, advisor.tidemark.dev], resources: ["*"], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects:
- {kind: ServiceAccount, name: reader}
`)
	withRights, err := cluster.ServiceAccountKubeconfig(t.Context(), namespace, "reader")
	must(t, err)
	for _, path := range paths(namespace) {
		eventually(t, func() error {
			_, err := cluster.KubectlAs(t.Context(), withRights, "get", "--raw", path)
			return err
		})
	}
	// As KEDA's proxy mode calls.
	expectStatus("the reader", bearer("reader"), paths(namespace), http.StatusOK)
	expectStatus("the reader, asking for no data,", bearer("reader"), []string{servedMetricPath(namespace, "api.silent", "")}, http.StatusUnprocessableEntity)
	expectStatus("the reader", bearer("reader"), paths("default"), http.StatusForbidden)
}

func TestAPIHealthNeedsNoCredentials(t *testing.T) {
	t.Parallel()
	for path, want := range map[string][]string{
		"/livez?verbose":   {`livez check passed`},
		"/healthz?verbose": {`healthz check passed`},
		"/readyz?verbose":  {`provider-caches-synced ok`, `advisor-caches-synced ok`, `namespace-cache-synced ok`, `readyz check passed`},
	} {
		_, body := callReplica(t, path, http.Header{})
		expectPatterns(t, body, want...)
	}
}
