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
		if pods.Counted++; pod.Phase == corev1.PodRunning && !pod.Terminating {
			pods.Running++
		}
		graceEnds := pod.ReadyChanged.Add(readinessDelay)
		starting := pod.Phase == corev1.PodPending && readinessDelay > 0 && graceEnds.After(now)
		serving := pod.Phase == corev1.PodRunning && pod.Ready
		if pod.Terminating || (!serving && !starting) {
			continue
		}
		pods.Ready++
		if starting {
			pods.Starting++
			pods.Changes = Earlier(pods.Changes, graceEnds)
		} else {
			pods.ReadySince = append(pods.ReadySince, pod.ReadyChanged)
		}
	}
	return pods
}

func (p Pods) serving() int32 { return p.Ready - p.Starting }
