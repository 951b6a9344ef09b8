package decision

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// PodState is what a decision needs to know of one pod.
type PodState struct {
	Phase       corev1.PodPhase
	Terminating bool
	Ready       bool
	// ReadyChanged is the Ready condition's last transition; zero without one.
	ReadyChanged time.Time
}

// Finished reports whether the pod has run to its end.
func (p PodState) Finished() bool {
	return p.Phase == corev1.PodFailed || p.Phase == corev1.PodSucceeded
}

// CountPods summarises a target's pods. A Pending pod passes for ready during
// readinessDelay, so that capacity on its way is not asked for twice.
func CountPods(states []PodState, readinessDelay time.Duration, now time.Time) Pods {
	pods := Pods{ReadySince: make([]time.Time, 0, len(states))}
	for _, pod := range states {
		if pod.Finished() {
			continue
		}
		pods.Counted++
		graceEnds := pod.ReadyChanged.Add(readinessDelay)
		starting := pod.Phase == corev1.PodPending && readinessDelay > 0 && graceEnds.After(now)
		serving := pod.Phase == corev1.PodRunning && pod.Ready
		if pod.Terminating || (!serving && !starting) {
			continue
		}
		pods.Ready++
		pods.ReadySince = append(pods.ReadySince, pod.ReadyChanged)
		if starting {
			pods.Changes = Earlier(pods.Changes, graceEnds)
		}
	}
	return pods
}

// readyAt is the number of today's ready pods that already were at a past moment.
func (p Pods) readyAt(moment time.Time) int32 {
	ready := p.Ready
	for _, since := range p.ReadySince {
		if since.After(moment) {
			ready--
		}
	}
	return ready
}
