// Package measure works out, from pods and history, the figures that users
// would otherwise have to state. Each result says where it came from.
package measure

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Source says where a figure came from. The values are shown to users.
type Source string

// The sources of a start-up time or a capacity.
const (
	// Stated is the user's own figure.
	Stated Source = "Stated"
	// Pods is the time that the workload's pods took to become ready.
	Pods Source = "Pods"
	// Default stands in where no pod shows a start-up time.
	Default Source = "Default"
	// Request is a pod's request of the resource that is the demand.
	Request Source = "Request"
	// CPUFit is the load at which a pod's CPU reaches its request.
	CPUFit Source = "CPUFit"
	// MostCarried is the most that replicas have really carried.
	MostCarried Source = "MostCarried"
)

const (
	// DefaultStartup covers most pods, and a new node for them.
	DefaultStartup = 3 * time.Minute
	// longestStartup is the most that is believed. A pod that turned ready later has probably been ready before.
	longestStartup = 30 * time.Minute
)

// PodStart is when a pod was created, given a node, and last turned ready.
type PodStart struct {
	// Scheduled is zero where it is unknown, and Ready while the pod is not ready.
	Created, Scheduled, Ready time.Time
	// Restarted is true if a container has restarted, which moves Ready.
	Restarted bool
}

// StartOf reads a pod's conditions.
func StartOf(pod *corev1.Pod) PodStart {
	start := PodStart{Created: pod.CreationTimestamp.Time}
	for _, condition := range pod.Status.Conditions {
		switch holds := condition.Status == corev1.ConditionTrue; {
		case holds && condition.Type == corev1.PodScheduled:
			start.Scheduled = condition.LastTransitionTime.Time
		case holds && condition.Type == corev1.PodReady:
			start.Ready = condition.LastTransitionTime.Time
		}
	}
	start.Restarted = slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
	return start
}

// Startup is how long a new replica takes to serve.
type Startup struct {
	Time time.Duration
	From Source
}

// StartupOf returns a stated time if it is above 0. Otherwise it adds the usual
// wait for a node to the longest time from there to Ready, without outliers.
func StartupOf(stated time.Duration, pods []PodStart) Startup {
	if stated > 0 {
		return Startup{stated, Stated}
	}
	var waits, starts []time.Duration
	for _, pod := range pods {
		scheduled := pod.Created
		if pod.Scheduled.After(scheduled) {
			scheduled = pod.Scheduled
		}
		if took := pod.Ready.Sub(scheduled); !pod.Restarted && !pod.Ready.IsZero() && took >= 0 && took <= longestStartup {
			starts = append(starts, took)
			if wait := scheduled.Sub(pod.Created); wait <= longestStartup {
				waits = append(waits, wait)
			}
		}
	}
	if len(starts) == 0 {
		return Startup{DefaultStartup, Default}
	}
	// A flapping probe only ever lengthens a time, so the lower median is the one to trust.
	// Twice that and a minute leaves room for a node that must pull the image.
	fence := 2*lowerMedian(starts) + time.Minute
	longest := slices.Max(slices.DeleteFunc(starts, func(took time.Duration) bool { return took > fence }))
	return Startup{lowerMedian(waits) + longest, Pods}
}

// lowerMedian sorts its argument, and is 0 for none.
func lowerMedian[T time.Duration | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
