package autoscalers

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestACountTooLargeForItsFieldBreaksThePolicy(t *testing.T) {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON([]byte(`{"kind": "ScalingPolicy", "spec": {"schedules": [
		{"name": "sale", "from": "2027-11-26T00:00:00Z", "until": "2027-11-30T00:00:00Z", "maxReplicas": 4294967297}]}}`)); err != nil {
		t.Fatal(err)
	}
	policy := decodePolicy(&object)
	if !policy.Controls.Broken || len(policy.Controls.Schedules) > 0 || !strings.Contains(policy.Problem.Error(), "maxReplicas") {
		t.Errorf("got %+v, want no schedule and a problem that names maxReplicas", policy)
	}
}
