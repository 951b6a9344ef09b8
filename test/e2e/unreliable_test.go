package e2e

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

// Each of these has more variants, in minutes rather than seconds, in advisor/internal/closedloop.

const (
	averageValueTarget = "type: AverageValue, averageValue: 100"
	valueTarget        = "type: Value, value: 100"
)

// startHPA puts the target under a stock HPA, and waits for its first pass.
func (a autoscaled) startHPA(metricName, target string, maxReplicas int32) {
	a.t.Helper()
	a.putHPA(fmt.Sprintf("maxReplicas: %d, metrics: [{type: External, external: {metric: {name: %q}, target: {%s}}}]", maxReplicas, metricName, target))
	a.hpaShows("^" + string(autoscalingv2.ScalingActive))
}

// hpaShows waits for a condition of the HPA's, written as "ScalingActive=True ValidMetricFound: message", to match.
func (a autoscaled) hpaShows(pattern string) {
	a.t.Helper()
	prints(a.t, pattern, "get", "hpa", a.name, "-n", a.namespace, "-o",
		`jsonpath={range .status.conditions[*]}{.type}={.status} {.reason}: {.message}{"\n"}{end}`)
}

// allStayAt is staysAt for several targets at once, and outlasts an HPA's stabilization.
func allStayAt(t *testing.T, replicas int32, targets ...autoscaled) {
	t.Helper()
	consistently(t, 2*settle, func() error {
		for _, a := range targets {
			if err := hasReplicas(t, a.namespace, a.name, replicas)(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a autoscaled) podNames() []string {
	return strings.Fields(kubectl(a.t, "get", "pods", "-n", a.namespace, "-l", "app="+a.name, "-o", "jsonpath={.items[*].metadata.name}"))
}

func (a autoscaled) setUnready(pods []string, unready bool) {
	a.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "%t"}}}`, kubelet.UnreadyAnnotation, unready)
	for _, pod := range pods {
		_, err := cluster.Kube.CoreV1().Pods(a.namespace).Patch(a.t.Context(), pod, types.MergePatchType, patch, metav1.PatchOptions{})
		must(a.t, err)
	}
}

func (a autoscaled) awaitReady(count int32) {
	a.t.Helper()
	eventually(a.t, func() error {
		deployment, err := cluster.Kube.AppsV1().Deployments(a.namespace).Get(a.t.Context(), a.name, metav1.GetOptions{})
		if err == nil && deployment.Status.ReadyReplicas != count {
			err = fmt.Errorf("%s has %d ready pods, want %d", a.name, deployment.Status.ReadyReplicas, count)
		}
		return err
	})
}

func TestFilledZerosAreNotIdleness(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	// Three hosts report 45 s late, so the newest buckets are always filled with zeros.
	counted := func(name string, total float64) (a autoscaled, reference string) {
		a = newAutoscaled(t, namespace, name, 3)
		var hosts []fakedatadog.Series
		for _, phase := range []time.Duration{0, 5 * time.Second, 10 * time.Second} {
			hosts = append(hosts, fakedatadog.Agent(fakedatadog.Count, phase, 45*time.Second, fakedatadog.Constant(total/3)))
		}
		cluster.Datadog.SetSeries(a.metric(), hosts...)
		apply(t, namespace, alwaysActiveMetric(name, fmt.Sprintf(`query: "default_zero(sum:%s{*}.as_rate())"`, a.metric())))
		return a, "datadogmetric@" + name
	}
	underWPA := func(a autoscaled, reference string) autoscaled {
		a.policy("scaleToZero: {after: 1s}")
		return a.start(fmt.Sprintf("spec: {metrics: [{type: External, external: {metricName: %q, lowWatermark: 50, highWatermark: 100}}]}", reference))
	}

	busy, idle := underWPA(counted("busy", 285)), underWPA(counted("idle", math.NaN()))
	stock, reference := counted("stock", 285)
	stock.startHPA(reference, averageValueTarget, 10)

	idle.reaches(0)
	allStayAt(t, 3, busy, stock)
	busy.explains("^WithinWatermarks 3>3: .* 95 per pod")
	stock.hpaShows("^ScalingActive=True")
}

func TestNegativeValueMovesNoAutoscaler(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	web, total, mean := newAutoscaled(t, namespace, "web", 2), newAutoscaled(t, namespace, "total", 2), newAutoscaled(t, namespace, "mean", 2)
	total.load(200)
	mean.load(100)
	web.start("").explains("^WithinWatermarks")
	total.startHPA(total.metric(), averageValueTarget, 4)
	mean.startHPA(mean.metric(), valueTarget, 4)

	web.load(-1)
	total.load(-0.3)
	mean.load(-1)
	allStayAt(t, 2, web, total, mean)
	web.explains("^MetricFailed 2>2: .*negative")
	for _, a := range []autoscaled{total, mean} {
		a.hpaShows("^ScalingActive=False FailedGetExternalMetric: .*negative")
		awaitPlugin(t, "explain hpa/"+a.name+" -n "+namespace, 0, `^2 replicas, 2 ready\.`, `2 → 2 +MetricFailed`, "negative")
	}
	allStayAt(t, 2, web, total, mean)
}

func TestHugeValueTakesAnHPAToItsMaximum(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	var targets []autoscaled
	for kind, target := range map[string]string{"total": averageValueTarget, "mean": valueTarget} {
		// The controller's count is an int32, and its thousandths an int64.
		for overflows, value := range map[string]float64{"int32": 1e12, "int64": 1e16, "both": 1e30} {
			a := newAutoscaled(t, namespace, kind+"-"+overflows, 2)
			a.load(value)
			a.startHPA(a.metric(), target, 3)
			targets = append(targets, a)
		}
	}
	for _, a := range targets {
		eventually(t, func() error { return (&hpaCase{name: a.name, replicas: 2, autoscaled: a}).firstScale(3) })
	}
	allStayAt(t, 3, targets...)
	for _, a := range targets {
		a.hpaShows("^ScalingLimited=True TooManyReplicas")
		awaitPlugin(t, "explain hpa/"+a.name+" -n "+namespace, 0, `^3 replicas, 3 ready\..* TooManyReplicas keeps it at 3`)
	}
}

func TestBlippingPodsStillScaleUp(t *testing.T) {
	t.Parallel()
	const (
		total = 900.0
		// Every pod's readiness has changed since whichever sample is the newest.
		blipEvery, lag = 5 * time.Second, 6 * time.Second
	)
	web := newAutoscaled(t, newNamespace(t), "web", 4)
	pods := web.podNames()

	// The mean falls as soon as more replicas are asked for.
	var mu sync.Mutex
	askedSince := map[int32]time.Time{4: {}}
	cluster.Datadog.SetSeries(web.metric(), fakedatadog.Series{Lag: lag, Value: func(at time.Time) float64 {
		mu.Lock()
		defer mu.Unlock()
		var replicas int32
		for count, since := range askedSince {
			if !since.After(at) {
				replicas = max(replicas, count)
			}
		}
		return math.Floor(total / float64(replicas))
	}})

	var lastBlip time.Time
	lastLook := time.Now()
	blipAndCheck := func() error {
		if time.Since(lastBlip) >= blipEvery {
			lastBlip = time.Now()
			web.setUnready(pods, true)
			time.Sleep(pollInterval)
			web.setUnready(pods, false)
		}
		looked := time.Now()
		scale, err := cluster.Kube.AppsV1().Deployments(web.namespace).GetScale(t.Context(), web.name, metav1.GetOptions{})
		must(t, err)
		mu.Lock()
		defer mu.Unlock()
		if _, known := askedSince[scale.Spec.Replicas]; !known {
			askedSince[scale.Spec.Replicas] = lastLook.Truncate(time.Second)
		}
		if lastLook = looked; scale.Spec.Replicas != 9 {
			return fmt.Errorf("web has %d replicas, want 9", scale.Spec.Replicas)
		}
		return nil
	}
	web.start("spec: {algorithm: absolute, maxReplicas: 20}")
	eventually(t, blipAndCheck)
	consistently(t, lag+settle, blipAndCheck)
}

func TestTotalScalesUpWithNoPodReady(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	web, stock, guarded := newAutoscaled(t, namespace, "web", 2), newAutoscaled(t, namespace, "stock", 2), newAutoscaled(t, namespace, "guarded", 2)
	stock.load(200)
	web.start("")
	guarded.start("spec: {minAvailableReplicaPercentage: 50}")
	stock.startHPA(stock.metric(), averageValueTarget, 10)

	overwhelmed := map[autoscaled][]string{}
	for _, a := range []autoscaled{web, stock, guarded} {
		overwhelmed[a] = a.podNames()
		a.setUnready(overwhelmed[a], true)
	}
	for a := range overwhelmed {
		a.awaitReady(0)
	}
	guarded.explains("^TooFewReadyPods 2>2")
	for a := range overwhelmed {
		a.load(450)
	}

	for _, a := range []autoscaled{stock, web} {
		eventually(t, hasReplicas(t, namespace, a.name, 5))
		a.setUnready(overwhelmed[a], false)
		a.reaches(5)
	}
	guarded.staysAt(2)
}
