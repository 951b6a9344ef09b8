package advisor

import (
	"strings"
	"testing"
	"time"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func TestFindingsDrawOnTheReadingAndThePolicy(t *testing.T) {
	r := newRigWith(t, `metrics: [{type: External, external: {metricName: datadogmetric@load, lowWatermark: 1, highWatermark: 2}},
		{type: Resource, resource: {name: cpu, lowWatermark: 1, highWatermark: 2}}]`,
		`scaleToZero: {after: 5m}, schedules: [{name: never, start: "0 0 30 2 *", duration: 1h, minReplicas: 2}]`, "")
	r.reading = provider.Reading{Query: "sum:load{a:b}.as_count()", Sample: &provider.Sample{Value: 3, Timestamp: r.clock.Now(), BucketWidth: 20 * time.Second}}
	advice, _ := r.Recommendation(web.Namespace, web.Name)
	var codes, messages []string
	for _, finding := range advice.Findings {
		codes, messages = append(codes, finding.Code), append(messages, finding.Message)
	}
	if strings.Join(codes, " ") != "CountWithoutRollup InvalidPolicy ScaleToZeroUnsupported" || !strings.Contains(messages[0], "now 20s") {
		t.Errorf("got %v: %q", codes, messages)
	}
}

func TestRecentScalesAreDecodedOnceForEachScale(t *testing.T) {
	r := newRig(t, "", "")
	read := func() []recommendationv1alpha1.Scale {
		history := r.WPAs.Explain(r.wpa()).History
		return r.Scales.Since(r.wpa().UID, history.AboveSince)
	}
	for scales, load := range []float64{400, 900} {
		r.reading = provider.Reading{Sample: &provider.Sample{Value: load, Timestamp: r.clock.Now()}}
		if _, err := r.WPAs.Reconcile(t.Context(), web); err != nil {
			t.Fatal(err)
		}
		if first, again := read(), read(); len(first) != scales+1 || &first[0] != &again[0] {
			t.Fatalf("at a load of %v, got %v and then %v", load, first, again)
		}
		r.clock.Step(2 * time.Minute)
	}
}
