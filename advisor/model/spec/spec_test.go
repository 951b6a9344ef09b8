package spec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

const target = "scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, "

func read(t *testing.T, fields string) (decision.Policy, error) {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte("spec: {"+fields+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	decoded, err := spec.Decode(&object)
	if err != nil {
		return decision.Policy{}, err
	}
	return spec.Compile(&decoded)
}

func external(watermarks string) string {
	return "metrics: [{type: External, external: {metricName: m, " + watermarks + "}}]"
}

func TestDefaults(t *testing.T) {
	got, err := read(t, target+external("lowWatermark: 700m"))
	if err != nil {
		t.Fatal(err)
	}
	want := decision.Policy{
		CPUReported: true,
		Min:         1, Max: 9, Tolerance: 0.1, Modulo: 1,
		Up:      decision.Pace{LimitPercent: 50, Window: time.Minute},
		Down:    decision.Pace{LimitPercent: 20, Window: 5 * time.Minute},
		Metrics: []decision.Metric{{Name: "m", Low: 0.7, High: 0.7, Suffix: "m"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestToleranceSpellings(t *testing.T) {
	// A bare decimal can be stored where the CRD has no schema for it.
	for written, want := range map[string]float64{`"0"`: 0, `0`: 0, `0.02`: 0.02, `"0.02"`: 0.02, `20m`: 0.02, `"2e-2"`: 0.02, `1`: 1} {
		if policy, err := read(t, target+"tolerance: "+written); err != nil || policy.Tolerance != want {
			t.Errorf("%s: got %v, %v; want %v", written, policy.Tolerance, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for fields, want := range map[string]string{
		"scaleTargetRef: {kind: Deployment}, maxReplicas: 1":           "both a kind and a name",
		"scaleTargetRef: {kind: Deployment, name: web}":                "maxReplicas is 0",
		target + "minReplicas: 4294967297":                             "at most 2147483647",
		target + "tolerance: 10":                                       "fraction from 0 to 1",
		target + "tolerance: -1m":                                      "fraction from 0 to 1",
		target + "scaleUpLimitFactor: -1":                              "scaleUpLimitFactor is -1",
		target + "scaleDownLimitFactor: 100":                           "under 100",
		target + "dryRun: sometimes":                                   "spec.dryRun is \"sometimes\"; write true or false",
		target + `minReplicas: "2"`:                                    `spec.minReplicas is "2"; write a whole number`,
		target + "metrics: [{external: {metricName: 5}}]":              "spec.metrics[0].external.metricName is 5; quote it",
		target + external("lowWatermark: 2, highWatermark: 1"):         "swap them",
		target + external(""):                                          "needs a highWatermark",
		target + external(`highWatermark: "1e-999999999"`):             `spec.metrics[0].external.highWatermark is "1e-999999999"`,
		target + external(`lowWatermark: "1e1.5"`):                     "write a quantity",
		target + "metrics: [{type: external}]":                         "only External and Resource",
		target + "metrics: [{type: Resource}]":                         "needs resource.name",
		target + "recommender: {url: u}, " + external(""):              "both metrics and a recommender",
		target + "metrics: [" + strings.Repeat("{type: x},", 65) + "]": "the limit is 64",
	} {
		if _, err := read(t, fields); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func TestMisspeltValuesKeepTheirArithmetic(t *testing.T) {
	policy, err := read(t, target+"algorithm: Average, convergeTowardsWatermark: highWatermark")
	if err != nil || policy.Average || policy.Converge != decision.NoConvergence {
		t.Errorf("got %+v, %v; want absolute, and no convergence", policy, err)
	}
}

func TestAnnotations(t *testing.T) {
	const prefix = "wpa.datadoghq.com/"
	read, ignored := spec.ReadAnnotations(map[string]string{
		prefix + "lifecycle-control.enabled": "1", prefix + "skip-owner-check": "true", prefix + "logs-attributes": `{"b": 1, "a": "x"}`,
	})
	if got := fmt.Sprint(read); got != "{true true [a x b 1]}" || len(ignored) > 0 {
		t.Errorf("got %s and %v", got, ignored)
	}
	read, ignored = spec.ReadAnnotations(map[string]string{
		prefix + "lifecycle-control.enabled": "yes", prefix + "logs-attributes": `{"a\nforged": 1}`, prefix + "skip-owner": "true",
	})
	if got := fmt.Sprint(read); got != "{false false []}" {
		t.Errorf("got %s", got)
	}
	wantMessages(t, ignored, `"true" or "false"`, "no spaces", "the known ones")
}

func wantMessages(t *testing.T, ignored []string, fragments ...string) {
	t.Helper()
	if len(ignored) != len(fragments) {
		t.Fatalf("got %v, want %q", ignored, fragments)
	}
	for i, fragment := range fragments {
		if !strings.Contains(ignored[i], fragment) {
			t.Errorf("%q lacks %q", ignored[i], fragment)
		}
	}
}
