package history

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const ownPod, secondPod, foreignPod = "web-5d-x7k2p", "web-5d-m4q9z", "web-5d-bb2cc"

// agent reports one pod of web, which uses some cores. It sends no tag whose value is empty.
type agent struct {
	name, id, pod string
	cores         float64
}

// reportDuring adds an agent that reported from one age until another.
func (r *rig) reportDuring(from, until time.Duration, a agent) {
	now := time.Now()
	pod, deployment := a.sources(func(at time.Time) float64 {
		if age := now.Sub(at); age > from || until > 0 && age < until {
			return math.NaN()
		}
		return a.cores * Nanocores
	})
	deployment.Interval = 5 * time.Minute
	r.fake.AddSeries(cpuMetric, pod)
	r.fake.AddSeries(replicasMetric, deployment)
}

func (a agent) sources(value func(time.Time) float64) (pod, deployment fakedatadog.Series) {
	deployment = source(a.name, web, value)
	if a.id != "" {
		deployment.Tags = append(deployment.Tags, "orch_cluster_id:"+a.id)
	}
	if pod = deployment; a.pod != "" {
		pod.Tags = append(slices.Clone(pod.Tags), "pod_name:"+a.pod)
	}
	deployment.Interval = 0 // or months of it would be slow to read
	return pod, deployment
}

func (r *rig) report(agents ...agent) {
	var pods, deployments []fakedatadog.Series
	for _, a := range agents {
		pod, deployment := a.sources(constant(a.cores * Nanocores))
		pods, deployments = append(pods, pod), append(deployments, deployment)
	}
	r.fake.SetSeries(cpuMetric, pods...)
	r.fake.SetSeries(replicasMetric, deployments...)
}

func TestOnlyThisClustersWorkloadsAreRead(t *testing.T) {
	withPods := Clues{Pods: []string{ownPod, secondPod}}
	for name, c := range map[string]struct {
		clues  Clues
		agents []agent
		// want is a part of the refusal, or else empty for a history of one core.
		want string
	}{
		"among others":                         {withPods, []agent{{"prod", "a", ownPod, 1}, {"staging", "b", foreignPod, 9}, {"", "", foreignPod, 9}}, ""},
		"with no name":                         {withPods, []agent{{"", "", ownPod, 1}, {"prod", "b", foreignPod, 9}}, ""},
		"with no name, like another":           {withPods, []agent{{"", "a", ownPod, 1}, {"", "b", foreignPod, 9}}, ""},
		"with another's name":                  {withPods, []agent{{"prod", "a", ownPod, 1}, {"prod", "b", foreignPod, 9}}, ""},
		"with the name of one that has no ID":  {withPods, []agent{{"prod", "a", ownPod, 1}, {"prod", "", foreignPod, 9}}, ""},
		"beside a copy of one pod":             {withPods, []agent{{"prod", "a", ownPod, 0.5}, {"prod", "a", secondPod, 0.5}, {"copy", "b", ownPod, 9}}, ""},
		"despite the Agent's name":             {Clues{withPods.Pods, "staging"}, []agent{{"prod", "", ownPod, 1}, {"staging", "", foreignPod, 9}}, ""},
		"by the Agent's name":                  {Clues{AgentsName: "Prod"}, []agent{{"prod", "", ownPod, 1}, {"staging", "", foreignPod, 9}}, ""},
		"another, and no pod can be listed":    {Clues{}, []agent{{"staging", "b", foreignPod, 9}}, "(staging); check"},
		"alone, and Datadog names no pod":      {withPods, []agent{{"prod", "a", "", 1}}, ""},
		"only another reports":                 {withPods, []agent{{"staging", "b", foreignPod, 9}}, "(staging); check that Datadog's Agent runs here, or set --cluster-name"},
		"beside a copy of all pods":            {withPods, []agent{{"prod", "a", ownPod, 1}, {"copy", "b", ownPod, 9}}, "(copy, prod)"},
		"no pod can be listed":                 {Clues{}, []agent{{"prod", "", ownPod, 1}, {"", "", foreignPod, 9}}, "(N/A, prod)"},
		"no pod, and two of one name":          {Clues{}, []agent{{"prod", "a", "", 1}, {"prod", "b", "", 9}}, "several clusters have had the name prod"},
		"two of one name, and an old Agent":    {withPods, []agent{{"prod", "", ownPod, 1}, {"prod", "a", "", 1}, {"prod", "b", foreignPod, 9}}, "several clusters have had the name prod"},
		"two of the Agent's name":              {Clues{AgentsName: "prod"}, []agent{{"prod", "a", ownPod, 1}, {"prod", "b", foreignPod, 9}}, "several clusters have had the name prod"},
		"two of one name, and some old Agents": {withPods, []agent{{"prod", "a", ownPod, 1}, {"prod", "", secondPod, 1}, {"prod", "b", foreignPod, 9}}, "several clusters have had the name prod"},
		"none reports":                         {withPods, nil, "no cluster has reported"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "", func(r *rig) {
				r.report(c.agents...)
				var err error
				if r.cluster, err = r.Identify(r.t.Context(), Caller{}, c.clues); c.want != "" {
					if !strings.Contains(fmt.Sprint(err), c.want) {
						r.t.Errorf("got %+v and %v, want a refusal with %q", r.cluster, err, c.want)
					}
					return
				}
				r.must(err)
				r.wantMinutes(r.fetchAll(last(time.Hour, Request{Workloads: []Workload{web}, Measures: []Measure{CPU}})).Workloads[0][0], constant(1))
			})
		})
	}
}

func TestAClusterKeepsItsOwnPastAndGetsNoOthers(t *testing.T) {
	const ever = 100 * day
	prod, twin := agent{"prod", "a", ownPod, 1}, agent{"prod", "b", foreignPod, 9}
	for name, c := range map[string]struct {
		own   agent
		age   time.Duration
		other agent
		// The other reported from one age until another.
		from, until time.Duration
		want        Cluster
	}{
		"a twin that has stopped":      {prod, ever, twin, ever, 20 * day, Cluster{"prod", "a"}},
		"a twin of one night":          {prod, ever, twin, 10 * time.Hour, 2 * time.Hour, Cluster{"prod", "a"}},
		"a replacement under way":      {prod, 3 * time.Hour, twin, ever, 0, Cluster{"prod", "a"}},
		"rebuilt":                      {prod, 5 * day, twin, ever, 5*day - 6*time.Hour, Cluster{"prod", ""}},
		"an Agent that gained an ID":   {prod, 20 * time.Minute, agent{"prod", "", ownPod, 1}, ever, 20 * time.Minute, Cluster{"prod", ""}},
		"an Agent that is gaining one": {prod, 3 * time.Minute, agent{"prod", "", ownPod, 1}, ever, 3 * time.Minute, Cluster{"prod", ""}},
		"named just now":               {prod, 15 * time.Minute, agent{"", "a", ownPod, 1}, ever, 15 * time.Minute, Cluster{"prod", ""}},
		"after another with no name":   {agent{"", "a", ownPod, 1}, 5 * day, agent{"", "b", foreignPod, 9}, ever, 9 * day, Cluster{"", "a"}},
	} {
		simulate(t, "", func(r *rig) {
			r.reportDuring(c.age, 0, c.own)
			r.reportDuring(c.from, c.until, c.other)
			if got, err := r.Identify(r.t.Context(), Caller{}, Clues{Pods: []string{ownPod}}); got != c.want || err != nil {
				t.Errorf("%s: got %+v and %v, want %+v", name, got, err, c.want)
			}
		})
	}
}

func TestANodeWithoutTheIDCountsWhileTheNameIsEnough(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.report(agent{"prod", "a", ownPod, 1})
		old, _ := agent{"prod", "", secondPod, 1}.sources(constant(Nanocores))
		r.fake.AddSeries(cpuMetric, old)
		if got, err := r.Identify(r.t.Context(), Caller{}, Clues{Pods: []string{ownPod, secondPod}}); got != (Cluster{Name: "prod"}) || err != nil {
			t.Errorf("got %+v and %v", got, err)
		}
	})
}

func TestAWorkloadThatOnlyAnotherClusterReportsHasNoHistory(t *testing.T) {
	for _, own := range []string{"prod", "N/A"} {
		simulate(t, own, func(r *rig) {
			r.report(agent{"staging", "", foreignPod, 9})
			request := last(time.Hour, Request{Workloads: []Workload{web}, Measures: []Measure{CPU}})
			listed, err := r.ListWorkloads(r.t.Context(), Caller{}, r.cluster, "shop", request.From, request.Until)
			if known := r.fetchAll(request).Workloads[0][0].Known(); known > 0 || len(listed) > 0 || err != nil {
				t.Errorf("the cluster %s has %d minutes, and lists %v: %v", own, known, listed, err)
			}
		})
	}
}

func clusterWith(pods ...metav1.ObjectMeta) *dynamicfake.FakeDynamicClient {
	var objects []runtime.Object
	for _, pod := range pods {
		objects = append(objects, &corev1.Pod{ObjectMeta: pod})
	}
	return dynamicfake.NewSimpleDynamicClient(scheme.Scheme, objects...)
}

func generated(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, GenerateName: name[:strings.LastIndex(name, "-")+1]}
}

func TestOnlyPodsWithRandomNamesAreSampled(t *testing.T) {
	kube := clusterWith(generated("shop", ownPod), generated("shop", "ledger-0"), metav1.ObjectMeta{Namespace: "shop", Name: "debug-xxxxx"}, generated("bank", secondPod))
	expect := func(want ...string) {
		t.Helper()
		if got, err := SamplePods(t.Context(), kube, "shop"); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
	expect(ownPod, secondPod)
	var refusal error = apierrors.NewForbidden(corev1.Resource("pods"), "", http.ErrAbortHandler)
	kube.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return action.GetNamespace() == "", nil, refusal
	})
	expect(ownPod)
	refusal = apierrors.NewServiceUnavailable("")
	if got, err := SamplePods(t.Context(), kube, "shop"); err == nil {
		t.Errorf("an outage passed for a cluster with the pods %v", got)
	}
}

func TestTheLargestSampleFitsAQuery(t *testing.T) {
	var pods []metav1.ObjectMeta
	for i := range 2 * listedPods {
		pods = append(pods, generated([]string{"bank", "shop"}[i%2], fmt.Sprintf("p%056d-xxxxx", i)))
	}
	simulate(t, "", func(r *rig) {
		sample, err := SamplePods(r.t.Context(), clusterWith(pods...), "shop")
		r.must(err)
		r.report(agent{"prod", "", sample[len(sample)-1], 1})
		_, err = r.Identify(r.t.Context(), Caller{}, Clues{Pods: sample})
		if r.must(err); len(sample) != 2*sampledPods || query.Size(r.fake.Requests()[0].Queries[1]) > query.MaxSize {
			t.Errorf("%d pods gave %s", len(sample), r.fake.Requests()[0].Queries[1])
		}
	})
}
