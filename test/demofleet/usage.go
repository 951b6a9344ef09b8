package demofleet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
)

// usage continues the history that Record makes for the same time. A service's
// running pods share its load evenly, so scaling it changes their utilization.
func usage(now time.Time) kubelet.Meter {
	start, cores := historyStart(now), map[string][]float64{}
	for i, s := range services {
		cores[s.name] = s.load.simulate(start, randomOf(i)).Values
	}
	return func(pod *corev1.Pod, listed []corev1.Pod) corev1.ResourceList {
		name := pod.Labels["app"]
		idle := func(other corev1.Pod) bool {
			return other.Labels["app"] != name || other.Status.Phase != corev1.PodRunning || other.DeletionTimestamp != nil
		}
		if cores[name] == nil || idle(*pod) {
			return nil
		}
		share := cores[name][minuteOf(time.Now(), start)] / float64(len(slices.DeleteFunc(slices.Clone(listed), idle)))
		return corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(int64(1000*share), resource.DecimalSI)}
	}
}
