package nodecount

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
)

// The types of condition.
const (
	Ready        = "Ready"
	AtTarget     = "AtTarget"
	PodsRunnable = "PodsRunnable"
)

// NoAdvice is the status of a group whose figures cannot be worked out.
func NoAdvice(reason, message string) v1alpha1.CapacityProviderStatus {
	const seeReady = "there is no advice; see the condition Ready"
	return v1alpha1.CapacityProviderStatus{Conditions: []metav1.Condition{
		{Type: Ready, Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf("%.1000s", message)}, // it may quote a spec of any length
		{Type: AtTarget, Status: metav1.ConditionUnknown, Reason: reason, Message: seeReady},
		{Type: PodsRunnable, Status: metav1.ConditionUnknown, Reason: reason, Message: seeReady},
	}}
}

func conditionsOf(group Group, status *v1alpha1.CapacityProviderStatus, estimated bool) []metav1.Condition {
	ready := metav1.Condition{Type: Ready, Status: metav1.ConditionTrue, Reason: "Simulated", Message: "every pod that needs a node was scheduled in a simulation"}
	if estimated {
		ready.Reason, ready.Message = "Estimated", "too many pods need a node to simulate them all, so the nodes for the rest are an estimate"
	}
	runnable := metav1.Condition{Type: PodsRunnable, Status: metav1.ConditionTrue, Reason: "NoneUnrunnable", Message: "every waiting pod has a node that could run it, as far as Tidemark can tell"}
	if pods := status.WaitingPods.Unrunnable; pods > 0 {
		runnable.Status, runnable.Reason = metav1.ConditionFalse, "Unrunnable"
		runnable.Message = fmt.Sprintf("no node of the group could run %s; see status.uncountedPods", plural(pods, "pod"))
	}
	return []metav1.Condition{ready, atTarget(group, status), runnable}
}

func atTarget(group Group, status *v1alpha1.CapacityProviderStatus) metav1.Condition {
	present, desired, step := *status.PresentNodes, *status.DesiredNodes, *status.Step
	c := metav1.Condition{Type: AtTarget, Status: metav1.ConditionFalse}
	switch {
	case present == desired:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, "Keep", "keep the nodes as they are"
	case status.WarmingUpUntil != nil:
		c.Reason, c.Message = "WarmingUp", "wait until "+status.WarmingUpUntil.UTC().Format(time.RFC3339)+", when the youngest node's instanceWarmupPeriod ends"
	case step == 0:
		c.Reason, c.Message = "Draining", "keep the empty nodes, because pods will move there from nodes that are cordoned, unready or being deleted"
	case step < 0:
		c.Reason, c.Message = "ScaleIn", "remove "+plural(-step, "empty node")+", as named in status.scaleIn.removableNodes"
	default:
		c.Reason, c.Message = "ScaleOut", "add "+plural(step, "node")
		if step > desired-present {
			c.Message += ", as minimumScalingStepSize allows no fewer"
		} else if step < desired-present {
			c.Message += ", as maximumScalingStepSize allows no more"
		}
	}
	c.Message += fmt.Sprintf("; the pods need %s, so at a targetCapacity of %d%% the group should have %d, and it has %d",
		plural(status.NeededNodes.Total, "node"), group.Target, desired, present)
	return c
}

func plural(count int64, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
