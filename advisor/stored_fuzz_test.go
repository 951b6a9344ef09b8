package advisor

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/expfmt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/fake"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/forecaster"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/freeze"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/sharedstate"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/test/damage"
)

// These targets follow stored state through to all that is made of it. Each
// runs in a bubble, where waiting for the watches costs nothing.

// renderAll decides on a load, and renders the status, the Recommendation and
// the series. It returns the scale that was made, or "".
func (r *rig) renderAll(load float64) (scale string) {
	r.t.Helper()
	r.reading, r.writes = provider.Reading{Query: "avg:load{*}", Sample: &provider.Sample{Value: load, Timestamp: r.clock.Now()}}, nil
	if _, err := r.WPAs.Reconcile(r.t.Context(), web); err != nil && !strings.Contains(err.Error(), "undid") {
		r.t.Fatal(err)
	}
	r.flush()
	recommendation, _ := r.Recommendation(web.Namespace, web.Name)
	damage.Encode(r.t, recommendation)
	if replicas := recommendation.Replicas.Recommended; replicas < 0 || replicas > r.wpa().Policy.Max {
		r.t.Errorf("%d replicas are recommended", replicas)
	}
	for family := range r.Series {
		if _, err := expfmt.MetricFamilyToText(io.Discard, family); err != nil {
			r.t.Fatal(err)
		}
	}
	return strings.Join(slices.DeleteFunc(r.writes, func(write string) bool { return write == "status" }), ", ")
}

// sharedKind is one kind of notice on the board. Its sound notice takes the rig's two replicas to one.
type sharedKind struct {
	spec, policy, sound string
	key                 sharedstate.Key
	// damages are pairs: a part of sound, and what replaces it.
	damages [][2]string
}

// rigTime is the start of the rig's clock, in JSON.
const rigTime = `"2027-03-01T12:00:00Z"`

func feedKind(spec, value string, key sharedstate.Key, damages ...[2]string) sharedKind {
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
		sharedstate.KeyOf("usage/1", web.Namespace),
		[2]string{`"10"`, `null`}, [2]string{`"10"`, `"-5"`}, [2]string{`"10"`, `"1e-999999999"`}, [2]string{`"10"`, `"1e999999999"`},
		[2]string{`"t":` + rigTime, `"t":"9999-12-31T23:59:59-10:00"`}),
	feedKind("recommender: {url: u, highWatermark: 1}",
		`{"Replicas":1,"LowerBound":0,"UpperBound":0,"Timestamp":`+rigTime+`,"Value":0.5}`,
		sharedstate.KeyOf("advice/1", json.RawMessage(`{"WPA":"","Generation":1,"Target":"target","Replicas":2}`)),
		[2]string{`"Replicas":1,`, ``}, [2]string{`"Replicas":1`, `"Replicas":null`}, [2]string{`"Replicas":1`, `"Replicas":-2147483648`},
		[2]string{`"UpperBound":0`, `"UpperBound":-1`}),
	{
		spec: loadMetric, policy: `predictive: {mode: Apply, capacityPerReplica: "200", startup: 1m}`,
		sound: `{"outlook":{"state":"Ready","through":` + rigTime + `,"lag":60000000000,"demand":160,"replicas":1,"overloaded":0.01,"learned":1,"needed":1}}`,
		key:   forecaster.Subject{Autoscaler: web, Goal: forecast.Goal{Capacity: 200, Budget: 0.01, Startup: time.Minute, DistrustZero: true}, Query: "avg:load{*}"}.SharedKey(),
		damages: [][2]string{
			{`"outlook":`, `"outlook":null,"other":`}, {`"Ready"`, `"<b>"`}, {`0.01`, `1e308`}, {`160`, `-1`}, {`"replicas":1,`, ``}, {`"replicas":1`, `"replicas":-1`},
			{`"replicas":1`, `"replicas":2147483647`}, {rigTime, `"2100-01-01T00:00:00Z"`}, {`60000000000`, `9000000000000000000`},
		},
	},
}

// inherit has a new leader decide on a notice that it finds on the board, before it has fetched anything.
func (k sharedKind) inherit(t *testing.T, notice string) (scale string) {
	synctest.Test(t, func(t *testing.T) {
		stored := fake.NewSimpleClientset(damage.SharedState(k.key, notice))
		r := newRigWith(t, k.spec, k.policy, storedAtTwo, func(_ *Options, deps *Dependencies) { deps.Board = sharedstate.New(stored, "tidemark", deps.Clock) })
		go r.deps.Board.Run(t.Context())
		r.await(r.deps.Board.HasSynced)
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
			r := newRigWith(t, loadMetric, "", fields)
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
			r := newRigWith(t, loadMetric, "", "")
			write := func(status string) (next string, due bool) {
				synctest.Wait()
				stored := r.object("tidemark.dev/v1alpha1", "ScalingPolicy", "", "")
				stored.Object["status"] = damage.WithStatus(t, "{}", status).Object["status"]
				client := r.deps.Dynamic.Resource(policyv1alpha1.ScalingPolicyResource).Namespace(web.Namespace)
				if _, err := client.Update(t.Context(), stored, metav1.UpdateOptions{}); err != nil {
					t.Fatal(err)
				}
				synctest.Wait()
				r.writes, r.patched = nil, json.RawMessage(status)
				if err := r.Policies.WriteStatus(t.Context(), web.NamespacedName()); err != nil {
					t.Fatal(err)
				}
				return string(r.patched), len(r.writes) > 0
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
			r, stored := newRigWith(t, loadMetric, "", storedAtTwo), freeze.Freeze{}.ConfigMap("tidemark")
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
