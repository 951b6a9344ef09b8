package loop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// policyStatuses keeps the status of ScalingPolicies.
type policyStatuses struct {
	config *Config
	view   *autoscalers.View
}

// review queues a write for each of a WPA's policies that needs one, and
// returns when a schedule next turns.
func (p *policyStatuses) review(wpa types.NamespacedName) (changes time.Time) {
	for _, policy := range p.view.PoliciesFor(wpa) {
		status, turns := p.statusOf(policy)
		if changes = decision.Earlier(changes, turns); p.due(policy, &status) {
			p.config.Statuses.Now(p, types.NamespacedName{Namespace: policy.Namespace, Name: policy.Name})
		}
	}
	return changes
}

// WriteStatus implements statusqueue.Writer.
func (p *policyStatuses) WriteStatus(ctx context.Context, name types.NamespacedName) error {
	policy, exists := p.view.Policies.Get(name.Namespace, name.Name)
	if !exists {
		return nil
	}
	status, _ := p.statusOf(policy)
	if !p.due(policy, &status) {
		return nil
	}
	client := p.config.Metadata.Resource(policyv1alpha1.ScalingPolicyResource).Namespace(name.Namespace)
	_, err := statusqueue.ReplaceStatus(ctx, client, name.Name, policy.ResourceVersion, status)
	return err
}

func (p *policyStatuses) due(policy *autoscalers.Policy, status *policyv1alpha1.ScalingPolicyStatus) bool {
	return p.config.Gate.Check(policy.Namespace) == writegate.Allowed && !equality.Semantic.DeepEqual(&policy.Status, status)
}

func (p *policyStatuses) statusOf(policy *autoscalers.Policy) (status policyv1alpha1.ScalingPolicyStatus, changes time.Time) {
	now := p.config.Clock.Now()
	ready, applies := p.readiness(policy)
	ready.Type, ready.ObservedGeneration, ready.LastTransitionTime = "Ready", policy.Generation, metav1.NewTime(now)
	status = policyv1alpha1.ScalingPolicyStatus{Autoscaler: policy.Autoscaler.Name, Conditions: slices.Clone(policy.Status.Conditions)}
	meta.SetStatusCondition(&status.Conditions, ready)
	if !applies {
		return status, changes
	}
	for _, schedule := range policy.Controls.Schedules {
		active, turns := schedule.At(now)
		if changes = decision.Earlier(changes, turns); active {
			status.ActiveSchedules = append(status.ActiveSchedules, schedule.Name)
		}
	}
	return status, changes
}

// readiness also reports whether any of the policy applies.
func (p *policyStatuses) readiness(policy *autoscalers.Policy) (ready metav1.Condition, applies bool) {
	notReady := func(reason, format string, arguments ...any) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf(format, arguments...)}
	}
	name := policy.Autoscaler.Name
	wpa, exists := p.view.WPAs.Get(policy.Namespace, name)
	switch inForce := p.view.PolicyFor(policy.Autoscaler); {
	case !exists:
		return notReady("AutoscalerNotFound", "there is no WatermarkPodAutoscaler %q in this namespace; create it, or correct spec.autoscalerRef", name), false
	case inForce.Name != policy.Name:
		return notReady("Conflict", "the older ScalingPolicy %q already extends WPA %q; merge the two", inForce.Name, name), false
	case wpa.Invalid != nil:
		return notReady("AutoscalerInvalid", "WPA %q is invalid: %v", name, wpa.Invalid), false
	case policy.Problem != nil:
		return notReady("InvalidSpec", "%v", policy.Problem), true
	case policy.Controls.ZeroAfter > 0 && !wpa.Policy.CanWake():
		return notReady("ScaleToZeroUnsupported", "scaleToZero is ignored: WPA %q may have only External metrics, as no other can be read without pods", name), true
	case policy.Controls.Predictive != nil && !wpa.Policy.CanPredict():
		return notReady("PredictiveUnsupported", "predictive is ignored for WPA %q: %s", name, report.CannotPredict), true
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: "InForce", Message: fmt.Sprintf("the policy extends WPA %q", name)}, true
}
