package nodecount

import (
	"cmp"
	"slices"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// tally keeps account of the pods that have no node.
type tally struct {
	v1alpha1.WaitingPods
	packing *packing
	// Pods that nothing can run are listed before those that are merely left out.
	unrunnable, leftOut []v1alpha1.UncountedPods
}

// count returns the pods that went on the group's nodes, and notes those that went nowhere.
func (t *tally) count(outcomes []outcome) (inGroup int64) {
	for _, o := range outcomes {
		inGroup += o.inGroup
		if o.onNewNodes > 0 && o.onOtherGroups == 0 {
			if otherTemplate, _ := firstPassing(t.packing.otherTemplates, t.packing.simulation.Fit(o.shape).Suits); otherTemplate != nil {
				t.Shared += o.onNewNodes
			}
		}
		if o.unplaced > 0 && t.packing.otherGroupAdmits(o.shape) {
			o.onOtherGroups, o.unplaced = o.onOtherGroups+o.unplaced, 0
		}
		if o.onOtherGroups > 0 {
			t.leave(demand{o.source, o.shape, o.onOtherGroups}, "OtherGroup", "no node of this group could run them, but a new one of another CapacityProvider could")
		}
		if o.unplaced == 0 {
			continue
		}
		left := demand{o.source, o.shape, o.unplaced}
		t.Unrunnable += o.unplaced
		t.unrunnable = append(t.unrunnable, uncounted(left, string(o.limit), "not even a new node of the group could run them: "+obstacle(o.limit)))
	}
	return inGroup
}

func obstacle(limit placement.Limit) string {
	switch nearness(limit) {
	case unselected:
		return "it would not match their nodeSelector or node affinity"
	case untolerated:
		return "they do not tolerate its taints"
	case keptOutByPods:
		return "it " + limit.OfOneNode()
	}
	if limit == placement.HostPort {
		return "a DaemonSet's pod uses their host port"
	}
	return "with its DaemonSets' pods on it, it " + limit.OfOneNode() + "; lower their requests, or add a larger node"
}

// leaveOut notes the pods that are not about to want a node, if the group could run them.
func (t *tally) leaveOut(all demands) {
	leave := func(demands []demand, reason, message string) {
		for _, d := range demands {
			if suited, _ := firstPassing(t.packing.templates, t.packing.simulation.Fit(d.shape).Suits); suited != nil {
				t.leave(d, reason, message)
			}
		}
	}
	leave(all.dryRun, "DryRun", "the recommendation is not applied, so they will not be created")
	leave(all.overQuota, string(placement.ResourceQuota), "a ResourceQuota keeps them from being created; raise it")
	leave(all.gated, "SchedulingGated", "they are counted once their scheduling gates are lifted")
	for _, d := range all.shapeless {
		t.leave(d, "NoPodShape", "the target has no pod or template that Tidemark can read, so the replicas that it may add, up to maxReplicas, are not counted")
	}
}

func (t *tally) leave(d demand, reason, message string) {
	t.leftOut = append(t.leftOut, uncounted(d, reason, message))
}

func uncounted(d demand, reason, message string) v1alpha1.UncountedPods {
	return v1alpha1.UncountedPods{Source: d.source, Pods: d.pods, Reason: reason, Message: message}
}

func (t *tally) listed() []v1alpha1.UncountedPods {
	mostFirst := func(a, b v1alpha1.UncountedPods) int {
		return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Reason, b.Reason))
	}
	slices.SortFunc(t.unrunnable, mostFirst)
	slices.SortFunc(t.leftOut, mostFirst)
	all := slices.Concat(t.unrunnable, t.leftOut)
	return slices.Clone(all[:min(len(all), mostUncounted)])
}
