package spec_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

// The server decodes a WPA whenever its status changes.
func BenchmarkDecode(b *testing.B) {
	var wpa unstructured.Unstructured
	if err := json.Unmarshal([]byte(`{"spec":{"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},
		"minReplicas":2,"maxReplicas":50,"algorithm":"average","tolerance":"0.1","scaleUpLimitFactor":50,"scaleDownLimitFactor":20,
		"upscaleForbiddenWindowSeconds":60,"downscaleForbiddenWindowSeconds":300,"metrics":[{"type":"External","external":{"metricName":"requests",
		"metricSelector":{"matchLabels":{"service":"web","env":"prod"}},"highWatermark":"100","lowWatermark":"60"}}]}}`), &wpa.Object); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := spec.Decode(&wpa); err != nil {
			b.Fatal(err)
		}
	}
}
