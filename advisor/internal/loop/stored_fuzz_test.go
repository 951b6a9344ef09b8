package loop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/expfmt"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/fake"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/metrics"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/internal/poller"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// These targets follow stored state through to all that is made of it. Each
// runs in a bubble, where waiting for the watches costs nothing.

const loadMetric = "metrics: [{type: External, external: {metricName: load, lowWatermark: 50, highWatermark: 100}}]"

// newBubbleRig leaves no goroutine behind, which a bubble requires.
func newBubbleRig(t *testing.T, spec, policy, status string) *rig {
	r := newRigWith(t, spec, policy, status)
	t.Cleanup(func() { r.config.Statuses.Run(t.Context()) }) // with a context that has ended, it only shuts down
	return r
}

// renderAll decides on a load, and renders the status, the Recommendation and
// the series. It returns the scale that was made, or "".
func (r *rig) renderAll(load float64) (scale string) {
	r.t.Helper()
	r.reading, r.writes = provider.Reading{Query: "avg:load{*}", Sample: &provider.Sample{Value: load, Timestamp: r.clock.Now()}}, nil
	if _, err := r.reconcile(r.t.Context(), web); err != nil && !errors.Is(err, errUndone) {
		r.t.Fatal(err)
	}
	wpa, _ := r.view.WPAs.Get(web.Namespace, web.Name)
	damage.Encode(r.t, r.records.find(wpa).load().status)
	recommendation, _ := r.Recommendation(web.Namespace, web.Name)
	damage.Encode(r.t, recommendation)
	if replicas := recommendation.Replicas.Recommended; replicas < 0 || replicas > wpa.Policy.Max {
		r.t.Errorf("%d replicas are recommended", replicas)
	}
	for family := range report.NewExporter(r.Reports, r.clock, nil).Families {
		if _, err := expfmt.MetricFamilyToText(io.Discard, family); err != nil {
			r.t.Fatal(err)
		}
	}
	return strings.Join(slices.DeleteFunc(r.writes, func(write string) bool { return write == "status" }), ", ")
}

// sharedKind is one kind of notice on the board. Its sound notice takes the rig's two replicas to one.
type sharedKind struct {
	spec, policy, sound string
	key                 func(*rig) sharedstate.Key
	// damages are pairs: a part of sound, and what replaces it.
	damages [][2]string
}

// rigTime is the start of the rig's clock, in JSON.
const rigTime = `"2027-03-01T12:00:00Z"`

func feedKind(spec, value string, key func(*rig) sharedstate.Key, damages ...[2]string) sharedKind {
	fetched, tried := `"fetched":`+rigTime, `"tried":`+rigTime
	return sharedKind{spec: spec, sound: `{"value":` + value + `,` + fetched + `,` + tried + `}`, key: key, damages: append(damages,
		[2]string{value, `null`}, [2]string{value, `{}`}, [2]string{value, `[]`}, [2]string{`"value":`, `"groups":`},
		[2]string{fetched, `"fetched":"9999-12-31T23:59:59-10:00"`},
		[2]string{fetched + `,` + tried, `"fetched":"2100-01-01T00:00:00Z","tried":"2100-01-01T00:00:00Z"`},
	)}
}

var sharedKinds = []sharedKind{
	feedKind("metrics: [{type: Resource, resource: {name: memory, lowWatermark: 50, highWatermark: 100}}]",
		`{"a":{"t":`+rigTime+`,"u":{"memory":"10"}},"b":{"t":`+rigTime+`,"u":{"memory":"10"}}}`,
		func(*rig) sharedstate.Key { return sharedstate.KeyOf("usage/1", web.Namespace) },
		[2]string{`"10"`, `null`}, [2]string{`"10"`, `"-5"`}, [2]string{`"10"`, `"1e-999999999"`}, [2]string{`"10"`, `"1e999999999"`},
		[2]string{`"t":` + rigTime, `"t":"9999-12-31T23:59:59-10:00"`}),
	feedKind("recommender: {url: u, highWatermark: 1}",
		`{"Replicas":1,"LowerBound":0,"UpperBound":0,"Timestamp":`+rigTime+`,"Value":0.5}`,
		func(*rig) sharedstate.Key {
			return sharedstate.KeyOf("advice/1", adviceKey{Generation: 1, Target: "target", Replicas: 2})
		},
		[2]string{`"Replicas":1,`, ``}, [2]string{`"Replicas":1`, `"Replicas":null`}, [2]string{`"Replicas":1`, `"Replicas":-2147483648`},
		[2]string{`"UpperBound":0`, `"UpperBound":-1`}),
	feedKind("tolerateZero: true, "+loadMetric, `{"Value":10,"Timestamp":`+rigTime+`}`,
		func(r *rig) sharedstate.Key {
			r.delegateLoad()
			return sharedstate.KeyOf("delegated/1", delegatedKeyOf(provider.Metric{Namespace: web.Namespace, Name: "load"}))
		},
		[2]string{`"Value":10,`, ``}, [2]string{`"Value":10`, `"Value":null`}, [2]string{`"Value":10`, `"Value":1.7e308`},
		[2]string{`"Timestamp":` + rigTime, `"Timestamp":"9999-12-31T23:59:59-10:00"`}),
	{
		spec: loadMetric, policy: `predictive: {mode: Apply, capacityPerReplica: "200", startup: 1m}`,
		sound: `{"outlook":{"state":"Ready","through":` + rigTime + `,"lag":60000000000,"demand":160,"replicas":1,"overloaded":0.01,"learned":1,"needed":1}}`,
		key: func(r *rig) sharedstate.Key {
			wpa, _ := r.view.WPAs.Get(web.Namespace, web.Name)
			return sharedstate.KeyOf("forecast/1", r.subjectOf(wpa, r.view.PolicyFor(web).Controls.Predictive.Goal, externalMetrics(wpa)[0], "avg:load{*}"))
		},
		damages: [][2]string{
			{`"outlook":`, `"outlook":null,"other":`}, {`"Ready"`, `"<b>"`}, {`0.01`, `1e308`}, {`160`, `-1`}, {`"replicas":1,`, ``}, {`"replicas":1`, `"replicas":-1`},
			{`"replicas":1`, `"replicas":2147483647`}, {rigTime, `"2100-01-01T00:00:00Z"`}, {`60000000000`, `9000000000000000000`},
		},
	},
}

// inherit has a new leader decide on a notice that it finds on the board, before it has fetched anything.
func (k sharedKind) inherit(t *testing.T, notice string) (scale string) {
	synctest.Test(t, func(t *testing.T) {
		r := newBubbleRig(t, k.spec, k.policy, storedAtTwo)
		board := sharedstate.New(fake.NewSimpleClientset(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "tidemark", Name: "tidemark-state-0", Labels: map[string]string{"tidemark.dev/state": "values"}},
			BinaryData: map[string][]byte{"v1.json.gz": damage.Gzip(fmt.Sprintf(`{%q:%s}`, k.key(r), notice))},
		}), "tidemark", r.clock)
		r.usage = poller.NewSharedSet[string, metrics.Snapshot](r.clock, r.queue.Add, board, "usage/1")
		r.advice = poller.NewSharedSet[adviceKey, recommender.Reply](r.clock, r.queue.Add, board, "advice/1")
		r.delegated = poller.NewSharedSet[delegatedKey, delegate.Value](r.clock, r.queue.Add, board, "delegated/1")
		r.forecasts = forecaster.New(nil, board, r.clock, r.queue.Add)
		go board.Run(t.Context())
		r.await(board.HasSynced)
		scale = r.renderAll(150) + r.renderAll(150) // advice is followed only after a first decision

		// Whatever the notice says, it does not last.
		r.clock.Step(48 * time.Hour)
		r.watchSees(3, "kubectl")
		r.watchSees(2, "kubectl")
		if late := r.renderAll(150); late != "" {
			t.Errorf("two days later, %s caused %s", notice, late)
		}
	})
	return scale
}

func TestOnlySoundNoticesScale(t *testing.T) {
	for _, kind := range sharedKinds {
		if scale := kind.inherit(t, kind.sound); scale != "scale 1" {
			t.Errorf("%s caused %q, want scale 1", kind.sound, scale)
		}
		for _, change := range kind.damages {
			notice := strings.ReplaceAll(kind.sound, change[0], change[1])
			if scale := kind.inherit(t, notice); scale != "" {
				t.Errorf("%s caused %s", notice, scale)
			}
		}
	}
}

func FuzzSharedNotice(f *testing.F) {
	for i, kind := range sharedKinds {
		f.Add(uint8(i), kind.sound)
		for _, change := range kind.damages {
			f.Add(uint8(i), strings.ReplaceAll(kind.sound, change[0], change[1]))
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, notice string) {
		if json.Valid([]byte(notice)) {
			sharedKinds[int(kind)%len(sharedKinds)].inherit(t, notice)
		}
	})
}

// statusFields returns a JSON object as the rig takes a status, without its braces.
func statusFields(t *testing.T, status string) string {
	if !json.Valid([]byte(status)) || !strings.HasPrefix(status, "{") || !strings.HasSuffix(status, "}") ||
		yaml.Unmarshal([]byte("status: "+status), new(map[string]any)) != nil {
		t.Skip()
	}
	return status[1 : len(status)-1]
}

func FuzzWPAStatus(f *testing.F) {
	for _, condition := range []string{"AbleToScale", "BelowLowWatermark", "ScaledToZero"} {
		damage.AddStatuses(f, condition)
	}
	f.Add(`{"lastScaleTime":"9999-12-31T23:59:59-10:00","currentMetrics":[{"external":{"currentValue":"1e-999999999"}}]}`)
	f.Add(`{"lastScaleTime":"0000-01-01T00:00:00+10:00","observedGeneration":-1,"desiredReplicas":-4294967298,"scalingEventsCount":2147483647}`)
	f.Fuzz(func(t *testing.T, status string) {
		fields := statusFields(t, status)
		synctest.Test(t, func(t *testing.T) {
			r := newBubbleRig(t, loadMetric, "", fields)
			if scale := r.renderAll(150); scale != "" {
				t.Errorf("a load inside the band caused %s", scale)
			}
			r.clock.Step(time.Minute)
			if scale := r.renderAll(400); scale != "scale 4" {
				t.Errorf("a window later, an overload caused %q", scale)
			}
		})
	})
}

func TestOneUnreadableTimeCostsNoOtherStatus(t *testing.T) {
	r := newRig(t, "scaleToZero: {after: 1m}", `lastScaleTime: "2027-01-01t00:00:00z", conditions: [{type: ScaledToZero, status: "True"}]`)
	r.watchSees(0, "")
	r.step(150, "status, scale 1")
}

func FuzzPolicyStatus(f *testing.F) {
	damage.AddStatuses(f, "Ready")
	f.Fuzz(func(t *testing.T, status string) {
		damage.WithStatus(t, "{}", status)
		synctest.Test(t, func(t *testing.T) {
			r := newBubbleRig(t, loadMetric, "", "")
			write := func(status string) (next string, due bool) {
				synctest.Wait()
				stored := r.object("tidemark.dev/v1alpha1", "ScalingPolicy", "", "")
				stored.Object["status"] = damage.WithStatus(t, "{}", status).Object["status"]
				client := r.config.Dynamic.Resource(policyv1alpha1.ScalingPolicyResource).Namespace(web.Namespace)
				if _, err := client.Update(t.Context(), stored, metav1.UpdateOptions{}); err != nil {
					t.Fatal(err)
				}
				synctest.Wait()
				policy := r.view.PolicyFor(web)
				wanted, _ := r.policies.statusOf(policy)
				return damage.Encode(t, wanted), r.policies.due(policy, &wanted)
			}
			mended, _ := write(status)
			if again, due := write(mended); due || strings.Contains(mended, `"lastTransitionTime":null`) {
				t.Errorf("wrote %s, and then %s", mended, again)
			}
		})
	})
}

func FuzzFreeze(f *testing.F) {
	for _, until := range []string{"", "soon", "2027-03-01T11:00:00Z", "2027-03-01T13:00:00Z", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59-10:00"} {
		f.Add("1", until, "launch\xff\n%s")
	}
	f.Add("2", "2027-03-01T11:00:00Z", "")
	f.Fuzz(func(t *testing.T, version, until, reason string) {
		synctest.Test(t, func(t *testing.T) {
			r, stored := newBubbleRig(t, loadMetric, "", storedAtTwo), freeze.Freeze{}.ConfigMap("tidemark")
			stored.Data = map[string]string{"version": version, "until": until, "reason": reason}
			synctest.Wait() // a fake watch misses what precedes it
			if err := r.kube.Tracker().Add(stored); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			parsed, err := freeze.Parse(stored)
			ended := err == nil && !r.clock.Now().Before(parsed.Until)
			if scale := r.renderAll(10); (scale == "scale 1") != ended {
				t.Errorf("the freeze has ended is %t, and a low load caused %q", ended, scale)
			}
			if r.clock.Step(time.Minute); r.renderAll(5000) == "" {
				t.Error("the freeze held a scale up")
			}
		})
	})
}
