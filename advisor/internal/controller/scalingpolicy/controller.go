// Package scalingpolicy keeps the status of ScalingPolicies current. Their rules
// are applied by the controller of the autoscaler that they extend.
package scalingpolicy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/clock"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/output/report"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// Controller is safe for concurrent use.
type Controller struct {
	config Config
	queue  *controller.Queue
}

// Config is what a Controller works with.
type Config struct {
	Autoscalers *autoscalers.View
	Metadata    metadata.Interface
	Gate        *writegate.Gate
	Statuses    *statusqueue.Queue
	Clock       clock.WithTicker
}

// New registers with the view and the gate, so call it before either runs.
func New(config Config) *Controller {
	c := &Controller{config, controller.NewQueue("", config.Clock)}
	autoscalers.OnEither(config.Autoscalers.Policies, func(policy *autoscalers.Policy) { c.queue.Add(policy.Autoscaler) })
	config.Autoscalers.OnWPASpecChange(c.queue.Add)
	config.Gate.OnChange(func(namespace string) {
		for _, policy := range config.Autoscalers.Policies.List(namespace) {
			c.queue.Add(policy.Autoscaler)
		}
	})
	return c
}

// Run works until ctx ends. Call it once the view and the gate have synced.
func (c *Controller) Run(ctx context.Context) { c.queue.Run(ctx, 1, c.review) }

// review queues a write for each policy that names an autoscaler and needs one. The
// autoscaler need not exist. It returns when a schedule next starts or ends.
func (c *Controller) review(_ context.Context, ref autoscaler.Ref) (changes time.Time, _ error) {
	for _, policy := range c.config.Autoscalers.PoliciesFor(ref) {
		status, turns := c.statusOf(policy)
		if changes = decision.Earlier(changes, turns); c.due(policy, &status) {
			c.config.Statuses.Now(c, types.NamespacedName{Namespace: policy.Namespace, Name: policy.Name})
		}
	}
	return changes, nil
}

// WriteStatus implements statusqueue.Writer.
func (c *Controller) WriteStatus(ctx context.Context, name types.NamespacedName) error {
	policy, exists := c.config.Autoscalers.Policies.Get(name.Namespace, name.Name)
	if !exists {
		return nil
	}
	status, _ := c.statusOf(policy)
	if !c.due(policy, &status) {
		return nil
	}
	client := c.config.Metadata.Resource(policyv1alpha1.ScalingPolicyResource).Namespace(name.Namespace)
	_, err := statusqueue.ReplaceStatus(ctx, client, name.Name, policy.ResourceVersion, status)
	return err
}

func (c *Controller) due(policy *autoscalers.Policy, status *policyv1alpha1.ScalingPolicyStatus) bool {
	return c.config.Gate.Check(policy.Namespace) == writegate.Allowed && !equality.Semantic.DeepEqual(&policy.Status, status)
}

func (c *Controller) statusOf(policy *autoscalers.Policy) (status policyv1alpha1.ScalingPolicyStatus, changes time.Time) {
	now := c.config.Clock.Now()
	ready, applies := c.readiness(policy)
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
func (c *Controller) readiness(policy *autoscalers.Policy) (ready metav1.Condition, applies bool) {
	notReady := func(reason, format string, arguments ...any) metav1.Condition {
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf(format, arguments...)}
	}
	name := policy.Autoscaler.Name
	wpa, exists := c.config.Autoscalers.WPAs.Get(policy.Namespace, name)
	switch inForce := c.config.Autoscalers.PolicyFor(policy.Autoscaler); {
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
