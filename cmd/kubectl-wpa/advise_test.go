package main

import (
	"fmt"
	"io/fs"
	"math"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/demofleet"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	aWeek = " --since 7d --datadog-url $DATADOG"
	aDay  = " --since 1d --datadog-url $DATADOG"
)

// newShop has the demo's fleet without its pods, and keys for its history.
func newShop(t *testing.T) (*terminal, *fakedatadog.Server) {
	term, datadog := newTerminalOn(t), fakedatadog.New(clock.RealClock{})
	server := httptest.NewServer(datadog)
	t.Cleanup(server.Close)
	term.clock.SetTime(time.Date(2020, 3, 17, 0, 0, 0, 0, time.UTC))
	term.env = map[string]string{"DATADOG": server.URL, "DD_API_KEY": fakedatadog.APIKey, "DD_APP_KEY": fakedatadog.AppKey}
	term.cacheDir = t.TempDir()
	term.put(t, demofleet.Manifest("shop"))
	must(t, demofleet.Record(datadog, "shop", term.clock.Now()))
	return term, datadog
}

// aside returns a command's transcript, and keeps it out of the golden file.
func (term *terminal) aside(line string, quoted ...string) string {
	before := term.transcript.String()
	term.transcript.Reset()
	term.run(line, quoted...)
	output := term.transcript.String()
	term.transcript.Reset()
	term.transcript.WriteString(before)
	return output
}

func TestAdvise(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	term.put(t, `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: catalog, namespace: shop}, spec: {minAvailable: 4, selector: {matchLabels: {app: catalog}}}}
---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: reports, namespace: shop}, spec: {scaleTargetRef: {name: reports}, triggers: [{type: kafka}]}}`)
	term.run("advise -l team!=browse,team!=platform" + aWeek)
	term.run("advise catalog" + aWeek)
	term.run("advise hpa/search" + aWeek)
	term.run("advise checkout -o yaml" + aWeek)
	term.run("advise catalog -o patch" + aWeek)
	term.run("advise checkout -o markdown" + aWeek)
	term.run("advise --help")

	folder := t.TempDir()
	term.aside("advise search -o patch --output-dir " + folder + aWeek)
	if patch, err := os.ReadFile(filepath.Join(folder, "shop", "hpa-search.yaml")); err != nil || !strings.Contains(string(patch), "maxReplicas") {
		t.Errorf("got %s, %v", patch, err)
	}
	earlier := filepath.Join(folder, "shop", "hpa-search.yaml")
	must(t, os.WriteFile(earlier, []byte("earlier"), 0o600))
	output := term.aside("advise search -o patch --output-dir " + folder + aWeek)
	if kept, _ := os.ReadFile(earlier); string(kept) != "earlier" || !strings.Contains(output, "give another --output-dir") {
		t.Errorf("the earlier patch is now %q, after:\n%s", kept, output)
	}
}

func TestAdviseOnKEDAAndOnADoubtfulHistory(t *testing.T) {
	t.Parallel()
	term, datadog := newShop(t)
	must(t, term.client.Tracker().Delete(wpav1alpha1.Resource, "shop", "api"))
	term.put(t, `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: api, namespace: shop, annotations: {argocd.argoproj.io/tracking-id: "shop:keda.sh/ScaledObject:shop/api"}},
		spec: {scaleTargetRef: {name: api}, minReplicaCount: 2, triggers: [{type: datadog, metadata: {query: "avg:shop.api.requests{service:api}", queryValue: "120"}}]}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: keda-hpa-api, namespace: shop, ownerReferences: [{kind: ScaledObject, name: api}]},
		spec: {scaleTargetRef: {kind: Deployment, name: api}, maxReplicas: 100}}`)
	term.run("advise api" + aWeek)
	term.run("advise api -o patch" + aWeek)

	for _, metric := range []string{"kubernetes.cpu.cfs.periods", "kubernetes.cpu.cfs.throttled.periods"} {
		datadog.SetSeries(metric, fakedatadog.Series{Value: fakedatadog.Constant(9), Tags: []string{"kube_cluster_name:demo", "kube_namespace:shop", "kube_deployment:checkout"}})
	}
	term.put(t, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: checkout, namespace: shop}, spec: {scaleTargetRef: {kind: Deployment, name: checkout}, minReplicas: 3, maxReplicas: 50}}`)
	term.run("advise checkout" + aDay)

	term.cacheDir = ""
	late := func(at time.Time) float64 {
		if term.clock.Since(at) <= 12*time.Minute {
			return math.NaN()
		}
		return 900
	}
	for want, series := range map[string]fakedatadog.Series{"600s": {Value: late}, "300s": {Value: fakedatadog.Constant(900), Interval: 5 * time.Minute}} {
		datadog.SetSeries("shop.mail.queue_depth", series)
		if output := term.aside("advise mailer" + aDay); !strings.Contains(output, "the metric lags "+want) {
			t.Errorf("want a lag of %s:\n%s", want, output)
		}
	}
}

func TestAdviseLosesOnlyTheRowOfABadService(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	hpa := func(name, target, rest string) string {
		return fmt.Sprintf("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s, namespace: shop}, spec: {scaleTargetRef: %s, maxReplicas: %s}}\n---\n", name, target, rest)
	}
	term.put(t, hpa("unreadable", "{kind: Deployment, name: other}", "many")+hpa("orphan", "{kind: Deployment, name: gone}", "3")+hpa("rival", "{kind: Deployment, name: cart}", "3")+
		hpa("rollout", "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: checkout}", "3")+
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: silent, namespace: shop}}")
	term.run("advise -A" + aDay)
	term.forbid("list", "pods", "shop")
	term.forbid("list", "poddisruptionbudgets", "shop")
	term.run("advise reports" + aDay)
}

func TestAdviseRefusals(t *testing.T) {
	t.Parallel()
	term, datadog := newShop(t)
	for _, flags := range []string{"absent", "-o svg", "--output-dir here", "--headroom 90", "--budget x", "--core-hour-price -1", "-l a=(", "--since 91d", "-n empty"} {
		term.run("advise" + aDay + " " + flags)
	}
	datadog.AddSeries("kubernetes.cpu.usage.total", fakedatadog.Series{
		Value: fakedatadog.Constant(9e9), Tags: []string{"kube_cluster_name:staging", "kube_namespace:shop", "kube_deployment:cart"},
	})
	term.run("advise cart" + aDay)
	term.run("advise cart --cluster-name demo" + aDay)
	term.put(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: datadog-cluster-agent, namespace: datadog}, spec: {template: {spec: {containers: [
		{name: cluster-agent, image: "datadog/cluster-agent:7", env: [{name: DD_CLUSTER_NAME, value: demo}]}]}}}}`)
	if output := term.aside("advise cart" + aDay); !strings.Contains(output, "for the cluster demo") {
		t.Errorf("the Cluster Agent's name was not used:\n%s", output)
	}
	term.env["DD_APP_KEY"] = "revoked"
	term.run("advise cart" + aDay)
	term.env["DD_APP_KEY"], term.discovery.Resources = "", nil
	term.run("advise cart" + aDay)
	term.run("advise cart")
}

func TestAdviseFindsTheClusterByItsPods(t *testing.T) {
	t.Parallel()
	term, datadog := newShop(t)
	term.put(t, `{apiVersion: v1, kind: Pod, metadata: {name: tool-x7k2p, generateName: tool-, namespace: shop}}`)
	report := func(cluster, pod string) {
		datadog.AddSeries("kubernetes.cpu.usage.total", fakedatadog.Series{Value: fakedatadog.Constant(0), Tags: []string{"kube_cluster_name:" + cluster, "pod_name:" + pod}})
	}
	report("demo", "tool-bb2cc")
	term.run("advise cart" + aDay)
	report("staging", "tool-x7k2p")
	term.run("advise cart" + aDay)
}

func TestAdviseFetchesOnlyWhatIsNewAndKeepsItPrivate(t *testing.T) {
	t.Parallel()
	term, datadog := newShop(t)
	const command = "advise api -o json --since 2d --datadog-url $DATADOG"
	term.aside(command)
	asked, then := len(datadog.Requests()), term.clock.Now()
	term.clock.SetTime(then.Add(3 * time.Hour))
	cached := term.aside(command)
	if again := datadog.Requests()[asked:]; len(again) == 0 || slices.ContainsFunc(again, func(r fakedatadog.Request) bool { return r.From.Before(then.Add(-3 * time.Hour)) }) {
		t.Errorf("the second run asked for %+v", again)
	}
	must(t, filepath.WalkDir(filepath.Join(term.cacheDir, "tidemark"), func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		must(t, err)
		content, _ := os.ReadFile(path)
		if info.Mode().Perm()&0o077 != 0 || strings.Contains(path+string(content), "stand-in") {
			t.Errorf("%s has the mode %s, or a key", path, info.Mode())
		}
		if entry.IsDir() {
			return nil
		}
		content[len(content)/2]++
		return os.WriteFile(path, content, 0o600)
	}))
	if afresh := term.aside(command); afresh != cached || !strings.Contains(afresh, `"historyDays": 2`) {
		t.Errorf("with a damaged cache, it prints\n%s\nand with a sound one\n%s", afresh, cached)
	}
	term.run("advise api --since 2d --datadog-url $DATADOG")
}

func TestAdviseKeepsNamesText(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	term.put(t, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: "<b>|[a](b)\e[2J", namespace: shop}, spec: {scaleTargetRef: {kind: Deployment, name: reports},
		maxReplicas: 9, metrics: [{type: External, external: {metric: {name: "<script>\n# x"}, target: {type: AverageValue, averageValue: 1}}}]}}`)
	term.run("advise reports -o markdown" + aDay)
	page := term.aside("advise -l team=orders -o html" + aDay)
	// ZgotmplZ is what html/template puts in place of a value that it rejects.
	if found := regexp.MustCompile(`https?:|<script|<b>\||\x1b|src=|href="[^#]|url\(|ZgotmplZ|NaN|\[exit`).FindString(page); found != "" ||
		!strings.Contains(page, "&lt;b&gt;|[a](b)") || strings.Count(page, "<svg") != 2 {
		t.Errorf("the page holds %q:\n%.3000s", found, page[strings.Index(page, "<body"):])
	}
}

func TestBacktestOnTheFleetsHistory(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	const former = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: former}, spec: {scaleTargetRef: {kind: Deployment, name: checkout}, maxReplicas: 40}}`
	term.pipe(former, "backtest hpa:checkout -f - --until 2020-03-10 --warmup 1h"+aDay)
	term.run("backtest hpa:checkout --load 4 --warmup 1h" + aDay)
	term.put(t, `{apiVersion: advisor.tidemark.dev/v1alpha1, kind: Recommendation, metadata: {name: "hpa:checkout", namespace: shop}, placement: {schedulable: 70, message: all nodes lack CPU}}`)
	for load, want := range map[string]string{"2": "That fits", "4": "does NOT fit: all nodes lack CPU"} {
		if output := term.aside("backtest hpa:checkout --warmup 1h --load " + load + aDay); !strings.Contains(output, want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
	term.run("tune hpa:catalog" + aDay)
}

func TestAdviseDeclinesWhereAPatchWouldDoHarm(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	term.forbid("list", "statefulsets", "shop")
	term.discovery.Resources = []*metav1.APIResourceList{{GroupVersion: "apps/v1", APIResources: []metav1.APIResource{{Name: "statefulsets"}}}}
	term.put(t, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: reports, namespace: shop, labels: {team: orders}},
		spec: {scaleTargetRef: {kind: StatefulSet, name: ledger}, maxReplicas: 9}}
---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: held, namespace: shop, labels: {team: orders}, annotations: {autoscaling.keda.sh/paused-scale-in: "true"}},
		spec: {scaleTargetRef: {name: held}, triggers: [{type: cpu, metricType: Utilization, metadata: {value: "40"}}]}}
---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: mistaken, namespace: shop, labels: {team: orders}},
		spec: {scaleTargetRef: {name: mistaken}, triggers: [{type: datadog, metadata: {query: scalingpolicy@web, queryValue: "1"}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: function, namespace: shop, labels: {team: orders}, ownerReferences: [{kind: Revision, name: r1, controller: true}]}}`)
	term.run("advise -l team=orders" + aDay)
	term.run("advise search --context staging" + aDay)
}

func TestAdviseOffersNoHPAWhileAnAutoscalerCouldBeHidden(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	term.forbid("list", "scaledobjects", "shop")
	term.discovery.Resources = nil // KEDA is not installed
	term.run("advise reports" + aDay)
	term.discovery.Resources = []*metav1.APIResourceList{{GroupVersion: "keda.sh/v1alpha1", APIResources: []metav1.APIResource{{Name: "scaledobjects"}}}}
	term.run("advise reports" + aDay)
	term.discovery.Resources = nil
	term.discovery.PrependReactor("get", "resource", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewTooManyRequests("try again later", 1)
	})
	term.run("advise reports" + aDay)
}

func TestAdviseGoesByTheWorkloadsOwnPodsAndTheirLimits(t *testing.T) {
	t.Parallel()
	term, _ := newShop(t)
	pod := func(deployment, created, containers string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s-5d-x, namespace: shop, creationTimestamp: "%[2]s", labels: {app: checkout, pod-template-hash: 5d},
			ownerReferences: [{kind: ReplicaSet, name: %[1]s-5d, controller: true}]}, spec: {containers: [%[3]s]}, status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "%[2]s"}]}}`,
			deployment, created, containers)
	}
	term.put(t, pod("checkout", "2020-03-01T00:00:00Z", "{name: app, resources: {limits: {cpu: 1500m}}}, {name: proxy, resources: {requests: {cpu: 500m}}}"))
	term.put(t, pod("checkout-canary", "2020-03-02T00:00:00Z", "{name: app, resources: {requests: {cpu: 9}}}"))
	term.run("advise checkout" + aDay)
}

func TestTuneLeavesAloneMemoryThatDoesNotSpread(t *testing.T) {
	t.Parallel()
	term, datadog := newShop(t)
	datadog.SetSeries("kubernetes.memory.working_set", fakedatadog.Series{
		Value: fakedatadog.Constant(6 << 30), Tags: []string{"kube_cluster_name:demo", "kube_namespace:shop", "kube_deployment:reports"},
	})
	term.put(t, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: reports, namespace: shop}, spec: {scaleTargetRef: {kind: Deployment, name: reports},
		maxReplicas: 9, metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}]}}`)
	term.run("tune hpa:reports" + aDay)
	term.run("backtest hpa:reports" + aDay)
}
