package spec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/spec"
)

const target = "scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, "

func read(t *testing.T, fields string) (decision.Policy, []spec.Finding, error) {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte("spec: {"+fields+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	decoded, err := spec.Decode(&object)
	if err != nil {
		return decision.Policy{}, nil, err
	}
	policy, err := spec.Compile(&decoded)
	return policy, spec.Review(&decoded, &policy), err
}

func external(watermarks string) string {
	return "metrics: [{type: External, external: {metricName: m, " + watermarks + "}}]"
}

func TestDefaults(t *testing.T) {
	got, findings, err := read(t, target+external("lowWatermark: 700m"))
	if err != nil || len(findings) > 0 {
		t.Fatal(err, findings)
	}
	want := decision.Policy{
		Min: 1, Max: 9, Tolerance: 0.1, Modulo: 1,
		Up:      decision.Pace{LimitPercent: 50, Window: time.Minute},
		Down:    decision.Pace{LimitPercent: 20, Window: 5 * time.Minute},
		Metrics: []decision.Metric{{Name: "m", Low: 0.7, High: 0.7}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestToleranceSpellings(t *testing.T) {
	// A bare decimal can be stored where the CRD has no schema for it.
	for written, want := range map[string]float64{`"0"`: 0, `0`: 0, `0.02`: 0.02, `"0.02"`: 0.02, `20m`: 0.02, `"2e-2"`: 0.02, `1`: 1} {
		if policy, _, err := read(t, target+"tolerance: "+written); err != nil || policy.Tolerance != want {
			t.Errorf("%s: got %v, %v; want %v", written, policy.Tolerance, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for fields, want := range map[string]string{
		"scaleTargetRef: {kind: Deployment}, maxReplicas: 1":           "both a kind and a name",
		"scaleTargetRef: {kind: Deployment, name: web}":                "maxReplicas is 0",
		target + "tolerance: 10":                                       "fraction from 0 to 1",
		target + "tolerance: -1m":                                      "fraction from 0 to 1",
		target + "scaleUpLimitFactor: -1":                              "scaleUpLimitFactor is -1",
		target + "scaleDownLimitFactor: 100":                           "under 100",
		target + "dryRun: sometimes":                                   "cannot be read",
		target + external("lowWatermark: 2, highWatermark: 1"):         "swap them",
		target + external(""):                                          "needs a highWatermark",
		target + external(`highWatermark: "1e-999999999"`):             `spec.metrics[0].external.highWatermark is "1e-999999999"`,
		target + external(`lowWatermark: "1e1.5"`):                     "write a quantity",
		target + "metrics: [{type: external}]":                         "only External and Resource",
		target + "metrics: [{type: Resource}]":                         "needs resource.name",
		target + "recommender: {url: u}, " + external(""):              "both metrics and a recommender",
		target + "metrics: [" + strings.Repeat("{type: x},", 65) + "]": "the limit is 64",
	} {
		if _, _, err := read(t, fields); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func TestMisspeltValuesWarnAndKeepTheirArithmetic(t *testing.T) {
	policy, findings, err := read(t, target+"algorithm: Average, convergeTowardsWatermark: highWatermark")
	if err != nil || policy.Average || policy.Converge != decision.NoConvergence {
		t.Errorf("got %+v, %v; want absolute, and no convergence", policy, err)
	}
	wantFindings(t, findings, `"Average", which acts as "absolute"`, `"highWatermark", which is ignored`)
}

func TestResourceWatermarks(t *testing.T) {
	for resource, want := range map[string][]string{
		"name: cpu, highWatermark: 75":       {"75 cores"},
		"name: cpu, highWatermark: 750m":     nil,
		"name: memory, highWatermark: 5":     {"5 bytes"},
		"name: memory, highWatermark: 512Mi": nil,
		"name: CPU, highWatermark: 1":        {`reports "cpu" and "memory"`},
	} {
		_, findings, _ := read(t, target+"metrics: [{type: Resource, resource: {"+resource+"}}]")
		wantFindings(t, findings, want...)
	}
}

func TestAnnotations(t *testing.T) {
	const prefix = "wpa.datadoghq.com/"
	read, findings := spec.ReadAnnotations(map[string]string{
		prefix + "lifecycle-control.enabled": "1", prefix + "skip-owner-check": "true", prefix + "logs-attributes": `{"b": 1, "a": "x"}`,
	})
	if got := fmt.Sprint(read); got != "{true true [a x b 1]}" || len(findings) > 0 {
		t.Errorf("got %s and %v", got, findings)
	}
	read, findings = spec.ReadAnnotations(map[string]string{
		prefix + "lifecycle-control.enabled": "yes", prefix + "logs-attributes": `{"a\nforged": 1}`, prefix + "skip-owner": "true",
	})
	if got := fmt.Sprint(read); got != "{false false []}" {
		t.Errorf("got %s", got)
	}
	wantFindings(t, findings, `"true" or "false"`, "no spaces", "the known ones")
}

func TestUnknownFields(t *testing.T) {
	wantFindings(t, spec.UnknownFields(map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": {
		"tolerance": "1e-999999999", "readinessDelay": 1, "recommender": {"settings": {"any": "thing"}, "highWatermark": 1},
		"metrics": [{"external": {"highwatermark": 1, "metricSelector": {"matchLabels": {"a": "b"}}}}]}}`,
	}), "spec.metrics[0].external.highwatermark", "spec.readinessDelay")
}

func wantFindings(t *testing.T, findings []spec.Finding, fragments ...string) {
	t.Helper()
	if len(findings) != len(fragments) {
		t.Fatalf("got %v, want %q", findings, fragments)
	}
	for i, fragment := range fragments {
		if !strings.Contains(findings[i].Message, fragment) {
			t.Errorf("%q lacks %q", findings[i].Message, fragment)
		}
	}
}
