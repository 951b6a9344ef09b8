package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// None of these is parallel: each breaks something that all tests share. They
// log how long recovery took, and leave asserting it to internal/leader.

// pair is two replicas that elect a leader.
type pair struct {
	t                *testing.T
	settings         stack.Settings
	leader, follower *stack.Tidemark
}

func startPair(t *testing.T, flags ...string) *pair {
	t.Helper()
	p := &pair{t: t, settings: stack.Settings{Flags: append(flags, "--leader-elect")}, leader: cluster.Tidemark}
	kubectl(t, "-n", stack.Namespace, "delete", "lease", "tidemark", "--ignore-not-found")
	restartTidemark(t, p.settings)
	prints(t, ".", "-n", stack.Namespace, "get", "lease", "tidemark", "-o", "jsonpath={.spec.holderIdentity}")

	second, err := cluster.NewReplica()
	must(t, err)
	must(t, second.Start(t.Context(), p.settings))
	t.Cleanup(func() { must(t, second.Kill()) })
	p.follower = second
	return p
}

func (p *pair) swap() { p.leader, p.follower = p.follower, p.leader }

func (a autoscaled) metricPath() string { return servedMetricPath(a.namespace, a.metric(), "") }

// serves checks a value as one replica answers it directly.
func serves(t *testing.T, replica *stack.Tidemark, path, pattern string) func() error {
	return func() error {
		body, _ := replica.Get(t.Context(), path)
		return matching(pattern, []string{body})
	}
}

// scalesWhileServing raises the load, and requires every read of the follower to succeed until the target has followed.
func (p *pair) scalesWhileServing(web autoscaled, replicas int32, after string) {
	p.t.Helper()
	started := time.Now()
	web.load(100 * float64(replicas))
	eventually(p.t, func() error {
		for _, path := range []string{web.metricPath(), web.recommendationPath()} {
			_, err := p.follower.Get(p.t.Context(), path)
			must(p.t, err)
		}
		return hasReplicas(p.t, web.namespace, web.name, replicas)()
	})
	p.t.Logf("Scaling resumed %.1f s after %s.", time.Since(started).Seconds(), after)
}

func TestTwoReplicas(t *testing.T) {
	p := startPair(t)
	web := newAutoscaled(t, newNamespace(t), "web", 1).start("")
	web.load(200)
	web.reaches(2)

	eventually(t, serves(t, p.follower, web.metricPath(), `"value":"200"`))
	eventually(t, func() error {
		var answers [2]recommendationv1alpha1.Recommendation
		for i, replica := range []*stack.Tidemark{p.leader, p.follower} {
			body, err := replica.Get(t.Context(), web.recommendationPath())
			must(t, err)
			must(t, json.Unmarshal([]byte(body), &answers[i]))
			answers[i].ResourceVersion, answers[i].Metrics[0].Timestamp = "", nil // which move each second
		}
		return matching(`\A\z`, []string{cmp.Diff(answers[0], answers[1])})
	})
	stock := newAutoscaled(t, newNamespace(t), "web", 2)
	stock.policy(extendsHPA + `predictive: {mode: Apply, capacityPerReplica: "40"}`)
	stock.applyHPA(100, readsPolicy)
	stock.reaches(4)
	for _, replica := range []*stack.Tidemark{p.leader, p.follower} {
		eventually(t, serves(t, replica, servedMetricPath(stock.namespace, "scalingpolicy@web", ""), `"value":"4"`))
	}
	series, err := p.follower.Get(t.Context(), "/metrics")
	must(t, err)
	if matching(`^datadog_requests\S* [1-9]|^wpa_controller_`, []string{series}) == nil {
		t.Error("the follower has asked Datadog, or reports on WPAs as only the leader should")
	}

	must(t, p.leader.Stop())
	p.scalesWhileServing(web, 3, "a clean stop")
	must(t, p.leader.Start(t.Context(), p.settings))
	p.swap()

	must(t, p.leader.Kill())
	p.scalesWhileServing(web, 4, "SIGKILL")
	must(t, p.leader.Start(t.Context(), p.settings))
	p.swap()

	// Each process has a token of its own, which the audit log names.
	frozen := credentialOf(lastMatching(auditedWrites(t), func(e auditv1.Event) bool { return e.ObjectRef.Subresource == "scale" }))
	must(t, p.leader.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { must(t, p.leader.Signal(syscall.SIGCONT)) })
	p.scalesWhileServing(web, 5, "SIGSTOP")
	before := len(auditedWrites(t))
	web.load(700)
	must(t, p.leader.Signal(syscall.SIGCONT))
	web.reaches(7)
	eventually(t, serves(t, p.leader, web.metricPath(), `"value":"700"`))
	// The reasons for the scale just before SIGKILL or SIGSTOP may be lost; those of a leader that stopped cleanly may not.
	for _, replica := range []*stack.Tidemark{p.leader, p.follower} {
		eventually(t, serves(t, replica, web.recommendationPath(), `"history":\[\{[^{]*"to":7,.*"from":1,"to":2,"ready":1,"manager":"tidemark","metrics":.*"value":"200"`))
	}
	web.hasScaled(`1>2 own \w+, 2>3 own[^,]*, 3>4 own[^,]*, 4>5 own[^,]*, 5>7 own \w+`)
	for _, write := range auditedWrites(t)[before:] {
		if credentialOf(write) == frozen {
			t.Errorf("the former leader went on to %s %s", write.Verb, write.RequestURI)
		}
	}
}

// auditedWrites leaves out what every replica may send: reviews of callers, bids for the Lease, and certificates.
func auditedWrites(t *testing.T) []auditv1.Event {
	events, err := cluster.AuditEvents()
	must(t, err)
	return slices.DeleteFunc(events, func(e auditv1.Event) bool {
		return !slices.Contains([]string{"create", "update", "patch", "delete"}, e.Verb) ||
			slices.Contains([]string{"tokenreviews", "subjectaccessreviews", "leases", "secrets", "apiservices"}, e.ObjectRef.Resource)
	})
}

func lastMatching(events []auditv1.Event, matches func(auditv1.Event) bool) auditv1.Event {
	events = slices.DeleteFunc(events, func(e auditv1.Event) bool { return !matches(e) })
	return events[len(events)-1]
}

func credentialOf(event auditv1.Event) string {
	return event.User.Extra["authentication.kubernetes.io/credential-id"][0]
}

func TestDatadogFaults(t *testing.T) {
	p := startPair(t, "--max-age=5s", "--grace-period=1s", "--datadog-timeout=1s")
	namespace := newNamespace(t)
	web := newAutoscaled(t, namespace, "web", 4)
	web.load(50) // it would shrink, if the pause were lifted and the value trusted
	web.policy("pause: {scaleDown: true}")
	prints(t, "AutoscalerNotFound", "-n", namespace, "get", "scalingpolicies")
	web.start("")
	apply(t, namespace, fmt.Sprintf(`
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: lasting, annotations: {external-metrics.datadoghq.com/always-active: "true"}}
spec: {query: "avg:%s{*}.rollup(1)", maxAge: 5m}`, web.metric()))
	lasting := servedMetricPath(namespace, "datadogmetric@lasting", "")
	eventually(t, serves(t, p.follower, lasting, `"value":"50"`))
	web.explains("^Paused 1>4")

	restore := cluster.Datadog.Fail(fakedatadog.Outage())
	t.Cleanup(func() { restore() })
	web.shows("^ScalingActive=False .*Datadog is unavailable")
	kubectl(t, "-n", namespace, "delete", "scalingpolicy", "web")
	for _, c := range []struct {
		fault fakedatadog.Fault
		want  string
	}{
		{fakedatadog.Hang(), "Datadog is unavailable.*(answer|deadline)"},
		{fakedatadog.Garbage(), "Datadog is unavailable.*(read|JSON|reply)|unusable"},
		{fakedatadog.Fault{Status: http.StatusTooManyRequests, Body: `{"errors":["Too many requests"]}`}, "no quota"},
		{fakedatadog.Outage(), "Datadog is unavailable.*503"},
	} {
		previous := restore
		restore = cluster.Datadog.Fail(c.fault)
		previous()
		eventually(t, serves(t, p.follower, web.metricPath(), c.want))
		must(t, serves(t, p.follower, lasting, `"value":"50"`)())
		must(t, hasReplicas(t, namespace, "web", 4)())
	}

	must(t, p.follower.Kill())
	must(t, p.leader.Kill())
	kubectl(t, "-n", stack.Namespace, "delete", "lease", "tidemark") // only to save its wait
	must(t, p.leader.Start(t.Context(), p.settings))
	must(t, serves(t, p.leader, lasting, `"value":"50"`)())

	kubectl(t, "create", "namespace", namespace+"-doomed")
	kubectl(t, "delete", "namespace", namespace+"-doomed", "--timeout=80s")
	must(t, hasReplicas(t, namespace, "web", 4)())

	// Were failed refreshes queued up, they would now come all at once. The
	// provider's simulations show the same of many batches.
	asked := len(cluster.Datadog.RequestsFor(web.metric()))
	restore()
	web.reaches(1)
	perSecond := map[int64]int{}
	for _, request := range cluster.Datadog.RequestsFor(web.metric())[asked:] {
		if perSecond[request.To.Unix()]++; perSecond[request.To.Unix()] > 4 {
			t.Fatalf("requests by second after the outage: %v", perSecond)
		}
	}
}

func TestAPIServerRestart(t *testing.T) {
	kubectl(t, "-n", stack.Namespace, "delete", "lease", "tidemark", "--ignore-not-found")
	restartTidemark(t, stack.Settings{Flags: []string{"--leader-elect", "--max-age=5s"}})
	web := newAutoscaled(t, newNamespace(t), "web", 3).start("")
	web.shows("^ScalingActive=True")
	web.policy("fallback: {after: 0s, replicas: 9}")
	prints(t, "InForce", "-n", web.namespace, "get", "scalingpolicies")

	// Long enough to lose the Lease and then the value, which is no failure of the metric.
	must(t, cluster.RestartAPIServer(t.Context(), 15*time.Second))
	web.explains("^WithinWatermarks 3>3")
	web.load(500)
	eventually(t, hasReplicas(t, web.namespace, "web", 5))
	web.reaches(5)

	events, err := cluster.Kube.CoreV1().Events(web.namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Scaling"})
	must(t, err)
	if len(events.Items) != 1 || !strings.Contains(events.Items[0].Message, "from 3 to 5") || !cluster.Tidemark.Running() {
		t.Errorf("want just the one scale, by the same process; got %+v", events.Items)
	}
}
