// Package placement works out where pods can run, by the rules of kube-scheduler's
// filters and of ResourceQuota. It has no client, clock or logger.
package placement

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Shape is the part of a pod that decides where it can run. Identical pods of one owner share a Shape, so
// shapes compare by pointer, and must not be changed.
type Shape struct {
	Namespace string
	Labels    labels.Set
	*needs
}

// needs is the part of a Shape that comes from the pod's spec. Many workloads may share it.
type needs struct {
	// requests include one of the resource "pods".
	requests, limits       Resources
	nodes                  nodeaffinity.RequiredNodeAffinity
	tolerations            []corev1.Toleration
	ports                  []hostPort
	affinity, antiAffinity []term
	spread                 []spreadRule

	priority      int32
	priorityClass string
	scheduler     string
	traits        trait
}

// trait is a bit set of facts about a pod.
type trait uint32

const (
	daemon trait = 1 << iota
	// template marks a shape that admission has not seen.
	template
	gated
	pinned
	neverPreempts
	hasVolumes
	hasClaims

	// The rest are for quotas.
	hasDeadline
	bestEffort
	crossesNamespaces
	omitsCPURequest
	omitsMemoryRequest
	omitsCPULimit
	omitsMemoryLimit
)

func (n *needs) is(t trait) bool { return n.traits&t != 0 }

// Daemon is true of DaemonSet and mirror pods, which come and go with their node.
func (n *needs) Daemon() bool { return n.is(daemon) }

// Gated is true while scheduling gates keep the pod from the scheduler.
func (n *needs) Gated() bool { return n.is(gated) }

// Requests returns the pod's total requests, with init containers, sidecars, overhead and one of "pods".
func (n *needs) Requests() Resources { return n.requests }

type hostPort struct {
	// address is empty for all of the node's.
	address  string
	protocol corev1.Protocol
	number   int32
}

func (p hostPort) clashes(other hostPort) bool {
	return p.number == other.number && p.protocol == other.protocol && (p.address == other.address || p.address == "" || other.address == "")
}
