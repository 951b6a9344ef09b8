package findings_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// run is a WPA under the real decision function, a minute at a time.
type run struct {
	policy   decision.Policy
	source   findings.Source
	replicas int32
	now      time.Time
	live     findings.Live
	scales   []recommendationv1alpha1.Scale
	// reads counts the times that the record of scales was asked for.
	reads int
}

func newRun(low, high float64, replicas int32) *run {
	return &run{replicas: replicas, now: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), policy: decision.Policy{
		Min: 1, Max: 1000, Tolerance: 0.1, Modulo: 1, Metrics: []decision.Metric{{Name: "load", Low: low, High: high}},
		Up: decision.Pace{LimitPercent: 50, Window: time.Minute}, Down: decision.Pace{LimitPercent: 99, Window: time.Minute},
	}}
}

func (r *run) decide(value float64) {
	r.now = r.now.Add(time.Minute)
	r.live.Samples = []decision.Sample{{HasValue: true, Value: value, Time: r.now}}
	seen := decision.Observation{Replicas: r.replicas, StatusReplicas: r.replicas, Pods: decision.Pods{Counted: r.replicas, Ready: r.replicas}, Samples: r.live.Samples}
	decided, history := decision.Decide(r.policy, seen, r.live.History, r.now)
	r.live.Decision, r.live.History = &decided, history
}

func (r *run) step(value float64) {
	r.decide(value)
	if to := r.live.Decision.Recommended; to != r.replicas {
		usage := resource.NewMilliQuantity(int64(1000*r.live.Decision.Proposals[0].Usage), resource.DecimalSI)
		r.scales = slices.Insert(r.scales, 0, recommendationv1alpha1.Scale{
			Time: metav1.NewTime(r.now), From: r.replicas, To: to, Ready: r.replicas,
			Metrics: []recommendationv1alpha1.Metric{{Name: "load", Value: usage, Position: recommendationv1alpha1.PositionAbove}},
		})
		r.replicas, r.live.History = to, r.live.History.Scaled(to, r.now)
	}
}

func (r *run) subject() findings.WPA {
	return findings.WPA{Target: findings.Target{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, Policy: &r.policy, Sources: []findings.Source{r.source}}
}

func (r *run) findings() string {
	subject := r.subject()
	subject.Live = &r.live
	r.live.Scales = func() []recommendationv1alpha1.Scale { r.reads++; return r.scales }
	return text(subject.Findings())
}

func text(found []findings.Finding) string {
	var lines []string
	for _, f := range found {
		lines = append(lines, f.Code+": "+f.Message)
	}
	return strings.Join(lines, "\n")
}

func (r *run) expect(t *testing.T, pattern string) {
	t.Helper()
	if got := r.findings(); !regexp.MustCompile("^(" + pattern + ")$").MatchString(got) {
		t.Errorf("at %d replicas, got %q; want %q", r.replicas, got, pattern)
	}
}

// flaps gives the decision function a steady load that is just too much for n replicas.
func flaps(policy decision.Policy, n int32) bool {
	r := newRun(0, 0, n)
	r.policy = policy
	load := float64(n) * policy.Metrics[0].High * (1 + policy.Tolerance) * (1 + 1e-7)
	r.step(load)
	first := r.replicas
	r.step(load)
	return first > n && r.replicas == n
}

func TestBandTooNarrowIsWhenDecisionsFlap(t *testing.T) {
	for low := 30.0; low <= 100; low++ {
		for _, tolerance := range []float64{0, 0.01, 0.05, 0.1, 0.3} {
			for modulo := int32(1); modulo <= 3; modulo++ {
				for steps := int32(1); steps <= 6; steps++ {
					r := newRun(low, 100, 1)
					r.policy.Average, r.policy.Up.LimitPercent = true, 1000
					r.policy.Tolerance, r.policy.Modulo, r.policy.Min = tolerance, modulo, modulo*steps
					checkBand(t, r)
				}
			}
		}
	}
}

var bandRemedy = regexp.MustCompile(`lowWatermark to "([^"]+)" or less(?:, or minReplicas to (\d+))?`)

// checkBand also tries both remedies.
func checkBand(t *testing.T, r *run) {
	policy, found := &r.policy, text(r.subject().Findings())
	match := bandRemedy.FindStringSubmatch(found)
	if flapping := flaps(*policy, policy.Min); flapping != (match != nil) {
		t.Fatalf("%+v: flaps is %v, and found %q", *policy, flapping, found)
	}
	if match == nil {
		return
	}
	if minimum, err := strconv.Atoi(match[2]); err == nil && flaps(*policy, int32(minimum)) {
		t.Fatalf("still flaps at the minimum of %q", found)
	}
	policy.Metrics[0].Low, _ = strconv.ParseFloat(match[1], 64)
	if flaps(*policy, policy.Min) || len(r.subject().Findings()) > 0 {
		t.Fatalf("not mended by the watermark of %q", found)
	}
}

func TestALiveBandIsJudgedAtThePresentCount(t *testing.T) {
	for replicas, want := range map[int32]string{3: "BandTooNarrow: .* from 2 to 3 replicas .*", 10: ""} {
		r := newRun(95, 100, replicas)
		r.decide(97)
		r.expect(t, want)
	}
}

func TestAMetricThatDoesNotAnswerToScaling(t *testing.T) {
	r := newRun(20, 100, 4)
	r.step(200)
	r.decide(190)
	r.expect(t, "") // 6 pods prove nothing yet
	r.step(190)
	r.decide(210)
	r.expect(t, "MetricCannotMove: .* load went from 200 to 210 while the ready pods went from 4 to 9; .*")
	r.scales[0].DryRun = true
	r.expect(t, "")
}

func TestLoadIsNotMistakenForAMetricThatCannotMove(t *testing.T) {
	for name, demand := range map[string]func(minute float64) float64{
		"ramp":  func(minute float64) float64 { return 400 + 20*minute },
		"step":  func(float64) float64 { return 20_000 },
		"surge": func(minute float64) float64 { return 500 * min(1+minute*minute*minute, 150) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(20, 100, 4)
			for minute := range 60 {
				r.step(demand(float64(minute)) / float64(r.replicas))
				r.expect(t, "")
				r.decide(demand(float64(minute)) / float64(r.replicas))
				r.expect(t, "")
			}
			if name == "ramp" && r.reads > 0 {
				t.Errorf("read the record of scales %d times", r.reads)
			}
		})
	}
}

func TestPinnedAtMax(t *testing.T) {
	r := newRun(20, 100, 10)
	r.policy.Max = 10
	r.decide(105)
	r.expect(t, "")
	r.decide(170)
	r.expect(t, "PinnedAtMax: spec.maxReplicas holds the target at 10 replicas while the metrics ask for 17; raise it to 17 .*")
}

func TestLagIsWhatIsObserved(t *testing.T) {
	r := newRun(20, 100, 10)
	r.decide(50)
	for age, want := range map[time.Duration]string{
		150 * time.Second: "", // as old as a value gets by default
		11 * time.Minute:  "WindowShorterThanLag: .* arrives at least 600s late, .* to 600, .*",
	} {
		r.source = findings.Source{Live: true, Bucket: 30 * time.Second, Age: age}
		r.source.Tree = query.Parse("avg:load{env:prod}")
		r.expect(t, want)
	}
}

func TestDroppedFields(t *testing.T) {
	got := text(findings.DroppedFields(map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": {
		"tolerance": "1e-999999999", "readinessDelay": 1, "recommender": {"settings": {"any": "thing"}, "highWatermark": 1},
		"metrics": [{"external": {"highwatermark": 1, "metricSelector": {"matchLabels": {"a": "b"}}}}]}}`}))
	const form = "UnknownField: %q is not a field of a WPA, and was dropped; write %s"
	want := fmt.Sprintf(form+"\n"+form, "spec.metrics[0].external.highwatermark", "highWatermark", "spec.readinessDelay", "readinessDelaySeconds")
	if got != want {
		t.Errorf("got %s", got)
	}
}

// BenchmarkLiveFindings is what one item of a list pays, with its query to parse and a finding to word.
func BenchmarkLiveFindings(b *testing.B) {
	for name, text := range map[string]string{"plain": "avg:load{env:prod}.rollup(30)", "DatadogMetric": "sum:web.sessions{env:prod,service:web}.as_rate()"} {
		b.Run(name, func(b *testing.B) {
			r := newRun(95, 100, 3)
			r.decide(97)
			r.source = findings.Source{Live: true, Plain: name == "plain", Bucket: 30 * time.Second, Age: time.Minute}
			subject := r.subject()
			subject.Live = &r.live
			for b.Loop() {
				subject.Sources[0].Tree = query.Parse(text)
				subject.Findings()
			}
		})
	}
}
