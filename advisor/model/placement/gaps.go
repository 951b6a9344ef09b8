package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const noTemplate = "PodTemplate: the target's kind has no pod template that Tidemark reads"

// unknowable returns a Room with no count where a count could be far too low, and so would hold back a scale up that fits.
func unknowable(cluster *Cluster, workload Workload) (Room, bool) {
	switch next := workload.Next; {
	case next == nil:
		return Room{Message: "the target has no pod, so the size of its next one is unknown", NotModelled: []string{noTemplate}}, true
	case workload.Template != nil && workload.Template.is(pinned):
		return Room{
			Message:     "the pod template sets nodeName, so its pods bypass the scheduler",
			NotModelled: []string{"NodeName: only the kubelet decides whether these pods run"},
		}, true
	case cluster.Partial && slices.ContainsFunc(next.affinity, func(t term) bool { return len(t.namespaces) > 0 || t.namespaceSelector != nil }):
		return Room{Message: "the pods have affinity to other namespaces, which WATCH_NAMESPACE may hide", NotModelled: []string{unwatched}}, true
	}
	if name := unadvertised(cluster, workload); name != "" {
		return Room{
			Message:     fmt.Sprintf("the pods request %s but run on nodes that do not list it, so Tidemark cannot tell how much there is", name),
			NotModelled: []string{"DeviceClaims: an extended resource that a DeviceClass or a scheduler extender provides"},
		}, true
	}
	return Room{}, false
}

// unadvertised returns an extended resource that one of the workload's pods was given on a node that lists none.
func unadvertised(cluster *Cluster, workload Workload) corev1.ResourceName {
	for _, needed := range workload.Next.requests {
		if shortOf(needed.name) != ExtendedResource {
			continue
		}
		given := func(group Group) bool {
			return workload.Own.Has(group.Shape) && group.Shape.requests.Of(needed.name) > 0
		}
		for _, node := range cluster.Nodes {
			if node.Allocatable.Of(needed.name) == 0 && slices.ContainsFunc(node.Pods, given) {
				return needed.name
			}
		}
	}
	return ""
}

const unwatched = "OtherNamespaces: pods outside WATCH_NAMESPACE are not seen, so there may be less room"

// notModelled lists what affects these pods but is not simulated, each as "Name: words".
func notModelled(cluster *Cluster, workload Workload, seen *podCounts, choiceMatters bool) (gaps []string) {
	next, written := workload.Next, cmp.Or(workload.Template, workload.Next)
	note := func(applies bool, gap string) {
		if applies {
			gaps = append(gaps, gap)
		}
	}
	// A template has only its class's name; admission gives the number.
	outranks := next.priority > seen.lowestPriority || (next.is(template) && next.priorityClass != "")

	note(workload.Template == nil, noTemplate+", so the next pod is assumed to be like its newest")
	note(next.is(template), "Admission: the count uses the pod template, without LimitRange defaults, RuntimeClass overhead or injected sidecars")
	note(slices.ContainsFunc(cluster.Quotas[next.Namespace], func(quota *Quota) bool { return quota.refusal(next, next.traits) != "" }),
		"QuotaRequirement: a container omits a request or limit that a ResourceQuota counts, and Tidemark cannot tell what admission would fill in")
	note(workload.RollingOut, "Rollout: pods of an earlier template are counted at their own size, which may change when they are replaced")
	note(next.is(hasVolumes) || written.is(hasVolumes), "Volumes: the zones, attach limits and storage quotas of the pods' volumes")
	note(next.is(hasClaims), "DeviceClaims: the devices that resourceClaims ask for")
	note(outranks && !next.is(neverPreempts), "Preemption: these pods may evict others of lower priority, and so find more room")
	note(next.scheduler != "" && next.scheduler != corev1.DefaultSchedulerName, "Scheduler: the pods name another scheduler, and the count uses the default scheduler's rules")
	note(next.is(gated) || written.is(gated), "SchedulingGates: the count assumes that the pods' gates have been removed")
	note(choiceMatters, "NodeChoice: the count may depend on which nodes the scheduler picks first")
	note(seen.othersPending > 0, "PendingPods: pods of other workloads wait for a node, and may take room first")
	note(cluster.Partial, unwatched)
	return gaps
}
