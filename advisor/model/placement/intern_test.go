package placement

import (
	"runtime"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestShapesAreSharedAndReleased(t *testing.T) {
	var shapes Shapes
	of := func(text string) *Shape { return shapes.OfPod(decode(t, &corev1.Pod{}, text)) }
	daemonOn := func(node string) *Shape {
		return of(`metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}, spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
			{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [` + node + `]}]}]}}}}`)
	}
	first := of("metadata: {name: a, labels: {app: web}}, spec: {nodeName: x, containers: [{env: [{name: A}]}]}")
	if first != of("metadata: {name: b, labels: {app: web}}, spec: {containers: [{image: other}]}") {
		t.Error("pods that scheduling cannot tell apart have two shapes")
	}
	if other := of("metadata: {labels: {app: db}}, spec: {containers: [{}]}"); other == first || other.needs != first.needs {
		t.Error("other labels must give another shape, with the same needs")
	}
	if first == of("metadata: {labels: {app: web}, ownerReferences: [{uid: u}]}, spec: {containers: [{}]}") {
		t.Error("two owners share a shape")
	}
	if a := daemonOn("a"); a != daemonOn("b") || !a.Daemon() {
		t.Error("a DaemonSet's pods must share one shape, marked as theirs")
	}

	held := func() int {
		shapes.shapes.mu.Lock()
		defer shapes.shapes.mu.Unlock()
		shapes.needs.mu.Lock()
		defer shapes.needs.mu.Unlock()
		return len(shapes.shapes.values) + len(shapes.needs.values)
	}
	for deadline := time.Now().Add(time.Minute); held() != 2; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("%d values are held for one shape in use", held())
		}
	}
	runtime.KeepAlive(first)
}
