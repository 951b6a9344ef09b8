package advise

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Every pod requests a core and a GiB, and starts in 3 minutes.
var (
	monday   = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	oneCore  = replay.Rules{Capacity: 1, Startup: 3 * time.Minute}
	template = `{kind: Deployment, spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}}}`
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func hpaOn(metrics string, fewest, most int) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: shop},
		spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d, metrics: [%s]}}`, fewest, most, metrics)
}

func utilization(resource string, percent int) string {
	return fmt.Sprintf("{type: Resource, resource: {name: %s, target: {type: Utilization, averageUtilization: %d}}}", resource, percent)
}

// serviceOf has the replicas that its autoscaler would have run.
func serviceOf(t testing.TB, manifest string, totals map[string]timeseries.Series) *Service {
	object := parse(t, manifest)
	subject, err := load.Autoscaler(object, nil)
	must(t, err)
	s := &Service{
		Namespace: "shop", Target: load.TargetOf(object), Autoscaler: &Reference{object.GetKind(), object.GetName()}, Subject: subject,
		Pod: load.PodOf(parse(t, template)), Starts: []measure.PodStart{{Created: monday, Ready: monday.Add(oneCore.Startup)}},
		History: History{Metrics: map[string]Past{}},
	}
	for key, total := range totals {
		s.History.Metrics[key] = Past{Series: total}
	}
	must(t, subject.Feed(totals, "", s.Pod))
	demand := totals[cpu]
	h := &s.History
	h.Replicas, h.Ready = demand.Scaled(0), demand.Scaled(0)
	for minute, ran := range replay.Run(subject, demand, oneCore) {
		h.Replicas.Values[minute], h.Ready.Values[minute] = float64(ran.Replicas), float64(ran.Serving)
	}
	h.CPURequests = h.Replicas
	return s
}

// patched applies an item's patch as the API server would, and loads the result.
func patched(t testing.TB, s *Service, item Item, totals map[string]timeseries.Series) load.Subject {
	var merge func(into, patch load.Object)
	merge = func(into, patch load.Object) {
		for key, value := range patch {
			part, isObject := value.(load.Object)
			if existing, exists := into[key].(load.Object); isObject && exists {
				merge(existing, part)
			} else {
				into[key] = value
			}
		}
	}
	object := s.Subject.Object.DeepCopy()
	merge(object.Object, item.Patch)
	subject, err := load.Autoscaler(object, nil)
	must(t, err)
	must(t, subject.Feed(totals, "", s.Pod))
	return subject
}

func onCPU(cores timeseries.Series) map[string]timeseries.Series {
	return map[string]timeseries.Series{cpu: cores}
}
