package convert

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// twins are an HPA with a target of 10 a pod, and its WPA.
type twins struct {
	hpa     hpa.Policy
	wpa     decision.Policy
	isTotal bool
}

func newTwins(t *testing.T, fewest int, target, behavior string) twins {
	t.Helper()
	pair := twinsOf(t, fmt.Sprintf("minReplicas: %d, maxReplicas: 40, behavior: %s, metrics: [%s]", fewest, behavior, external("load", target)))
	pair.isTotal = target == "averageValue"
	return pair
}

func external(name, target string) string {
	return fmt.Sprintf("{type: External, external: {metric: {name: %s}, target: {%s: 10}}},", name, target)
}

func twinsOf(t *testing.T, fields string) twins {
	t.Helper()
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {
scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, %s}}`, fields), &object.Object))
	source, err := load.HPA(object)
	must(t, err)
	converted, err := HPA(object, nil)
	must(t, err)
	var pair twins
	pair.hpa, err = hpa.Compile(&source.Spec)
	must(t, err)
	pair.wpa, err = spec.Compile(&converted.WPA.Spec)
	must(t, err)
	return pair
}

// hold runs both on a steady demand, every 15 s for three hours.
func (p twins) hold(replicas int32, demand float64) (byHPA, byWPA []int32) {
	value := func(replicas int32) float64 {
		if p.isTotal {
			return demand
		}
		return demand / float64(replicas)
	}
	var hpaPast hpa.History
	var wpaPast decision.History
	h, w, now := replicas, replicas, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for range 720 {
		now = now.Add(15 * time.Second)
		stock, next := hpa.Decide(p.hpa, hpa.Observation{Replicas: h, StatusReplicas: h, Ready: h, Samples: []hpa.Sample{{Value: value(h)}}}, hpaPast, now)
		hpaPast, h = next.Scaled(h, stock.Recommended, now), stock.Recommended

		var decided decision.Decision
		decided, wpaPast = decision.Decide(p.wpa, decision.Observation{
			Replicas: w, StatusReplicas: w, Pods: decision.Pods{Counted: w, Ready: w}, Samples: []decision.Sample{{HasValue: true, Value: value(w), Time: now}},
		}, wpaPast, now)
		if decided.Recommended != w {
			w, wpaPast = decided.Recommended, wpaPast.Scaled(decided.Recommended, now)
		}
		byHPA, byWPA = append(byHPA, h), append(byWPA, w)
	}
	return byHPA, byWPA
}

func TestTheWPASettlesBesideTheHPA(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	behaviors := []string{"null", "{}", "{scaleUp: {tolerance: 20m}, scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 2, periodSeconds: 60}]}}"}
	for range 120 {
		fewest, target, behavior := 1+random.IntN(8), []string{"averageValue", "value"}[random.IntN(2)], behaviors[random.IntN(len(behaviors))]
		from, demand := int32(fewest+random.IntN(41-fewest)), float64(random.IntN(1+random.IntN(400)))
		byHPA, byWPA := newTwins(t, fewest, target, behavior).hold(from, demand)
		h, w := byHPA[len(byHPA)-1], byWPA[len(byWPA)-1]
		story := fmt.Sprintf("%s, minReplicas %d, behavior %s: a demand of %v from %d replicas", target, fewest, behavior, demand, from)
		// The HPA itself rests anywhere within its tolerance.
		if max(h-w, w-h) > max(1, (h+9)/10) {
			t.Errorf("%s ends at %d under the HPA and %d under the WPA", story, h, w)
		}
		if fewest := slices.Min(byWPA); fewest < from && 10*float64(fewest) < demand {
			t.Errorf("%s falls to %d, which leaves it above the target", story, fewest)
		}
		for _, replicas := range byWPA[len(byWPA)-60:] {
			if replicas != w {
				t.Fatalf("%s flaps between %d and %d", story, replicas, w)
			}
		}
	}
}

func TestTheWPAKeepsTheHPAsPace(t *testing.T) {
	firstMove := func(counts []int32, from int32) (pass int, to int32) {
		for pass, to := range counts {
			if to != from {
				return pass, to
			}
		}
		return -1, from
	}
	for behavior, demand := range map[string]float64{
		"null": 400,
		"{}":   40,
		"{scaleUp: {stabilizationWindowSeconds: 120, policies: [{type: Percent, value: 50, periodSeconds: 60}]}}": 400,
		"{scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}":                                    40,
		"{scaleDown: {selectPolicy: Disabled}}":                                                                   40,
		"{scaleUp: {selectPolicy: Disabled}}":                                                                     400,
	} {
		byHPA, byWPA := newTwins(t, 5, "averageValue", behavior).hold(10, demand)
		if want, got := fmt.Sprint(firstMove(byHPA, 10)), fmt.Sprint(firstMove(byWPA, 10)); got != want {
			t.Errorf("behavior %s: the WPA's first pass and count are %s, the HPA's %s", behavior, got, want)
		}
	}
}

func TestScalingDownIsNeverBolderThanTheHPAs(t *testing.T) {
	load := external("load", "averageValue")
	const pods = "{type: Pods, pods: {metric: {name: open}, target: {averageValue: 5}}}"
	for _, c := range []struct{ name, metrics, down, want string }{
		{"one metric", load, "", "99% every 5m0s"},
		{"a Pods metric is left out", load + pods, "", "0% every 5m0s"},
		{"a Value metric is left out", load + external("latency", "value"), "", "0% every 5m0s"},
		{"two metrics share the delay", load + external("other", "averageValue"), "", "20% every 5m0s"},
		{"5 pods, where 2% would be 6", load, "policies: [{type: Pods, value: 5, periodSeconds: 60}]", "1% every 5m0s"},
		{"the least of two policies", load,
			"selectPolicy: Min, policies: [{type: Percent, value: 10, periodSeconds: 60}, {type: Percent, value: 50, periodSeconds: 600}]", "10% every 10m0s"},
	} {
		down := twinsOf(t, fmt.Sprintf("maxReplicas: 300, metrics: [%s], behavior: {scaleDown: {%s}}", c.metrics, c.down)).wpa.Down
		if got := fmt.Sprintf("%v%% every %s", down.LimitPercent, down.Window); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAScalingPolicysCountIsNoMetricForAWPA(t *testing.T) {
	pair := twinsOf(t, "maxReplicas: 40, metrics: ["+external("scalingpolicy@web", "averageValue")+external("load", "averageValue")+"]")
	if metrics := pair.wpa.Metrics; len(metrics) != 1 || metrics[0].Name != "load" || pair.wpa.Down.LimitPercent != 0 {
		t.Errorf("got %+v, want only the load, and no scale down", pair.wpa)
	}
}
