package workload

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
)

// podSize is what a forecast measures a pod by, in 16 bytes.
type podSize struct {
	// created and scheduled are Unix times.
	created, scheduled uint32
	// millicores is 0 unless all of the pod has a CPU request.
	millicores int32
	restarted  bool
}

func sizeOf(pod *corev1.Pod) podSize {
	start := measure.StartOf(pod)
	return podSize{
		created: uint32(max(start.Created.Unix(), 0)), scheduled: uint32(max(start.Scheduled.Unix(), 0)),
		millicores: int32(min(cpuRequest(&pod.Spec), math.MaxInt32)), restarted: start.Restarted,
	}
}

// cpuRequest adds up as an HPA's controller does: the pod's own request, or else those of its containers and sidecars.
func cpuRequest(spec *corev1.PodSpec) (millicores int64) {
	if spec.Resources != nil && !spec.Resources.Requests.Cpu().IsZero() {
		return spec.Resources.Requests.Cpu().MilliValue()
	}
	complete := true
	add := func(container *corev1.Container) {
		request, stated := container.Resources.Requests[corev1.ResourceCPU]
		millicores, complete = millicores+request.MilliValue(), complete && stated
	}
	for i := range spec.Containers {
		add(&spec.Containers[i])
	}
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			add(&spec.InitContainers[i])
		}
	}
	if !complete {
		return 0
	}
	return millicores
}

// Measure returns the start-up of some pods, and their CPU request in cores. While a rollout
// changes that it is the least, so that neither the old pods nor the new are overloaded.
func Measure(pods []*Pod) (startup measure.Startup, cpuRequest float64) {
	starts := make([]measure.PodStart, 0, len(pods))
	for _, pod := range pods {
		if pod.State.Terminating || pod.State.Finished() {
			continue
		}
		if cores := float64(pod.millicores) / 1000; cores > 0 && (cpuRequest == 0 || cores < cpuRequest) {
			cpuRequest = cores
		}
		if pod.State.Ready {
			starts = append(starts, measure.PodStart{
				Created: time.Unix(int64(pod.created), 0), Scheduled: time.Unix(int64(pod.scheduled), 0), Ready: pod.State.ReadyChanged, Restarted: pod.restarted,
			})
		}
	}
	return measure.StartupOf(0, starts), cpuRequest
}
