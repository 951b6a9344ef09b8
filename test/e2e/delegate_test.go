package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/tidemark-autoscaler/tidemark/test/otherprovider"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const (
	kedaSelectorKey = "scaledobject.keda.sh/name"
	delegateAccount = "tidemark-delegate"
	delegateUser    = "system:serviceaccount:" + stack.Namespace + ":" + delegateAccount
)

// neighbour is another provider, behind the Service "other".
type neighbour struct {
	*otherprovider.Server
	namespace string
}

func startNeighbour(t *testing.T) neighbour {
	t.Helper()
	namespace := newNamespace(t)
	apply(t, namespace, "{apiVersion: v1, kind: Service, metadata: {name: other}, spec: {type: ExternalName, externalName: localhost}}")
	server, err := otherprovider.Start(otherprovider.Options{Kubeconfig: cluster.Kubeconfig, ServerName: "other." + namespace + ".svc", Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return neighbour{server, namespace}
}

// readThroughAPIService reads as the administrator, and never retries.
func readThroughAPIService(ctx context.Context, namespace, name, selector string) (int64, error) {
	var list metricsv1beta1.ExternalMetricValueList
	err := cluster.Kube.Discovery().RESTClient().Get().RequestURI(servedMetricPath(namespace, name, selector)).MaxRetries(0).Do(ctx).Into(&list)
	if err != nil {
		return 0, err
	}
	if len(list.Items) != 1 {
		return 0, fmt.Errorf("%s has %d items", name, len(list.Items))
	}
	return list.Items[0].Value.Value(), nil
}

func servesValue(t *testing.T, namespace, name string, want int64) func() error {
	return func() error {
		got, err := readThroughAPIService(t.Context(), namespace, name, "")
		if err == nil && got != want {
			err = fmt.Errorf("%s is %d, want %d", name, got, want)
		}
		return err
	}
}

func expectDelegateFailure(t *testing.T, namespace, name, pattern string) {
	t.Helper()
	_, err := readThroughAPIService(t.Context(), namespace, name, "")
	status, answered := err.(apierrors.APIStatus)
	if !answered {
		t.Fatalf("reading %s: got %v, want an answer like %s", name, err, pattern)
	}
	expectPatterns(t, fmt.Sprintf("%d %s %v", status.Status().Code, status.Status().Reason, err), pattern)
}

// applyHPAOn aims at 100 a pod. The metric is a YAML MetricIdentifier.
func applyHPAOn(t *testing.T, namespace, name, metric string) {
	t.Helper()
	apply(t, namespace, fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: 10
  metrics:
  - type: External
    external: {metric: %[2]s, target: {type: AverageValue, averageValue: "100"}}
`, name, metric))
}

// expectOnlyReadsMetrics uses the token that a delegate received against kube-apiserver.
func expectOnlyReadsMetrics(t *testing.T, token, namespace string) {
	t.Helper()
	newDeployment(t, namespace, "bystander", 1)
	as := func(token string, args ...string) (string, error) {
		kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
		config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
		must(t, err)
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token}
		must(t, clientcmd.WriteToFile(*config, kubeconfig))
		return cluster.KubectlAs(t.Context(), kubeconfig, args...)
	}
	_, err := as(token, "get", "--raw", servedMetricPath(namespace, "queue_depth", ""))
	must(t, err)
	for _, args := range [][]string{
		{"scale", "deployment/bystander", "--replicas=0", "-n", namespace},
		{"get", "wpa", "-n", namespace},
		{"get", "secret", stack.CertificatesSecret, "-n", stack.Namespace},
		{"create", "token", delegateAccount, "-n", stack.Namespace},
	} {
		_, err := as(token, args...)
		wantRefusal(t, err, `User "`+delegateUser+`" cannot`)
	}

	// Every rule, beside those of an account that nothing was granted to.
	unbound, err := cluster.ServiceAccountToken(t.Context(), namespace, "default")
	must(t, err)
	rules := func(token string) sets.Set[string] {
		table, err := as(token, "auth", "can-i", "--list", "--no-headers", "-n", stack.Namespace)
		must(t, err)
		rules := sets.New[string]()
		for line := range strings.Lines(table) {
			rules.Insert(strings.Join(strings.Fields(line), " "))
		}
		return rules
	}
	if extra, want := rules(token).Difference(rules(unbound)), sets.New("*.external.metrics.k8s.io [] [] [get list]"); !extra.Equal(want) {
		t.Errorf("the token has the rights %q, want %q", sets.List(extra), sets.List(want))
	}
}

// The steps share one restart, and run in order.
func TestDelegates(t *testing.T) {
	other, namespace := startNeighbour(t), newNamespace(t)
	strangersCA := filepath.Join(t.TempDir(), "ca.crt")
	stranger, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, os.WriteFile(strangersCA, stranger, 0o600))
	restartTidemark(t, stack.Settings{Flags: []string{
		fmt.Sprintf("--delegate=url=%s,ca-file=%s,name=queue_*,selector-key=%s", other.URL(), other.CAFile, kedaSelectorKey),
		fmt.Sprintf("--delegate=url=https://localhost:%d,server-name=127.0.0.1,ca-file=%s,name=untrusted_*", other.Port, strangersCA),
	}})
	earlierRequests := len(cluster.Datadog.Requests())
	other.Set("queue_depth", 200, 100)

	t.Run("a missing right names its remedy", func(t *testing.T) {
		kubectl(t, "delete", "serviceaccount", delegateAccount, "-n", stack.Namespace)
		expectDelegateFailure(t, namespace, "queue_depth", `^500 DelegateNoToken .*tidemark/tidemark-delegate.*does not exist; apply`)
		if other.LastToken() != "" {
			t.Error("the delegate was sent some other token")
		}
		kubectl(t, "create", "serviceaccount", delegateAccount, "-n", stack.Namespace)
	})
	eventually(t, servesValue(t, namespace, "queue_depth", 300))

	t.Run("its token can only read external metrics", func(t *testing.T) { expectOnlyReadsMetrics(t, other.LastToken(), namespace) })

	t.Run("autoscalers use a pattern and a selector key", func(t *testing.T) {
		other.Set("s0-cron", 400)
		byWPA := newAutoscaled(t, namespace, "by-wpa", 1)
		newDeployment(t, namespace, "by-hpa", 1)
		applyHPAOn(t, namespace, "by-hpa", "{name: s0-cron, selector: {matchLabels: {"+kedaSelectorKey+": jobs}}}")
		byWPA.start("spec: {metrics: [{type: External, external: {metricName: queue_depth, lowWatermark: 50, highWatermark: 100}}]}")
		eventually(t, hasReplicas(t, namespace, "by-hpa", 4))
		eventually(t, hasReplicas(t, namespace, "by-wpa", 3))

		want := otherprovider.Request{User: delegateUser, Namespace: namespace, Selector: kedaSelectorKey + "=jobs"}
		if got := other.RequestsFor("s0-cron")[0]; got != want {
			t.Errorf("the delegate was asked %+v, want %+v", got, want)
		}
		// A namespace takes seconds to go, and until then doctor would find this one undelegated.
		kubectl(t, "delete", "hpa", "by-hpa", "-n", namespace)
	})

	t.Run("KEDA's proxy mode keeps its fallback", func(t *testing.T) {
		const fallback = 500
		name := "datadogmetric@" + namespace + ":proxied"
		other.Proxy(name, func(ctx context.Context) int64 {
			if value, err := readThroughAPIService(ctx, namespace, name, ""); err == nil {
				return value
			}
			return fallback
		})
		cluster.Datadog.Set("delegates.proxied", 300)
		apply(t, namespace, `{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: proxied}, spec: {query: "avg:delegates.proxied{*}.rollup(1)"}}`)
		eventually(t, servesValue(t, namespace, name, 300))
		if requests := other.RequestsFor(name); len(requests) > 0 {
			t.Errorf("a read with no selector went back to the delegate: %+v", requests)
		}
		newDeployment(t, namespace, "proxied", 1)
		applyHPAOn(t, namespace, "proxied", fmt.Sprintf("{name: %q, selector: {matchLabels: {%s: proxied}}}", name, kedaSelectorKey))
		eventually(t, hasReplicas(t, namespace, "proxied", 3))
		prints(t, "^True hpa:"+namespace+"/proxied$", "get", "datadogmetric", "proxied", "-n", namespace,
			"-o", `jsonpath={.status.conditions[?(@.type=="Active")].status} {.status.autoscalerReferences}`)

		kubectl(t, "delete", "datadogmetric", "proxied", "-n", namespace)
		eventually(t, hasReplicas(t, namespace, "proxied", fallback/100))
		advice := autoscaled{t, namespace, "hpa:proxied"}
		eventually(t, func() error {
			got, err := advice.recommendation()
			if err == nil && (len(got.Metrics) != 1 || got.Metrics[0].Value == nil || got.Metrics[0].Error != "") {
				err = fmt.Errorf("the Recommendation has %+v, want the value that KEDA gave the HPA", got.Metrics)
			}
			return err
		})
		kubectl(t, "delete", "hpa", "proxied", "-n", namespace)
	})

	t.Run("an unauthorized caller never reaches it", func(t *testing.T) {
		other.Set("queue_private", 1)
		token, err := cluster.ServiceAccountToken(t.Context(), namespace, "default")
		must(t, err)
		for _, header := range []http.Header{{"Authorization": {"Bearer " + token}}, {}} {
			if status, body := callReplica(t, servedMetricPath(namespace, "queue_private", ""), header); status != http.StatusForbidden && status != http.StatusUnauthorized {
				t.Errorf("got %d: %s", status, body)
			}
		}
		if requests := other.RequestsFor("queue_private"); len(requests) > 0 {
			t.Errorf("the delegate was asked: %+v", requests)
		}
		must(t, servesValue(t, namespace, "queue_private", 1)())
	})

	t.Run("a wrong CA and missing values are errors", func(t *testing.T) {
		other.Set("untrusted_depth", 1)
		other.Set("queue_empty")
		expectDelegateFailure(t, namespace, "untrusted_depth", `^500 DelegateUntrusted .*localhost.*ca-file=`)
		expectDelegateFailure(t, namespace, "queue_empty", `^500 DelegateNoData`)
		expectDelegateFailure(t, namespace, "queue_unknown", `^404 DelegateMetricNotFound`)
	})

	t.Run("the APIService is taken over and handed back", func(t *testing.T) { takeOverAndHandBack(t, other, namespace) })

	t.Run("one that is down affects only its own names", func(t *testing.T) {
		must(t, other.Stop())
		expectDelegateFailure(t, namespace, "queue_depth", `^500 DelegateUnavailable .*cannot be reached`)
		cluster.Datadog.Set("delegates.unaffected", 7)
		eventually(t, servesValue(t, namespace, "delegates.unaffected", 7))
		kubectl(t, "wait", "apiservice", metricsSlot, "--for=condition=Available", "--timeout=0")
	})

	for _, request := range cluster.Datadog.Requests()[earlierRequests:] {
		for _, delegated := range []string{":queue_", ":untrusted_", ":s0-cron"} {
			if batch := strings.Join(request.Queries, ","); strings.Contains(batch, delegated) {
				t.Fatalf("Datadog was asked for a delegated name: %s", batch)
			}
		}
	}
}
