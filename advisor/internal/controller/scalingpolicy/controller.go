// Package scalingpolicy keeps the status of ScalingPolicies current, and works out what
// each asks of an HPA. A WPA's own controller applies the policy that extends it.
package scalingpolicy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/clock"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/controller"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// Controller is safe for concurrent use.
type Controller struct {
	config Config
	view   *autoscalers.View
	queue  *controller.Queue

	mu sync.RWMutex
	// histories are by HPA.
	histories map[autoscaler.Ref]decision.History
}

// Config is what a Controller works with.
type Config struct {
	Inputs   *input.Inputs
	Metadata metadata.Interface
	Gate     *writegate.Gate
	Statuses *statusqueue.Queue
	Clock    clock.WithTicker
}

// New registers with the inputs and the gate, so call it before either runs.
func New(config Config) *Controller {
	c := &Controller{config: config, view: config.Inputs.Autoscalers, queue: controller.NewQueue("", config.Clock), histories: map[autoscaler.Ref]decision.History{}}
	autoscalers.OnEither(c.view.Policies, func(policy *autoscalers.Policy) { c.queue.Add(policy.Autoscaler) })
	c.view.OnWPASpecChange(c.queue.Add)
	config.Inputs.OnChange(c.hpaChanged)
	autoscalers.OnEither(c.view.HPAs, func(stock *autoscalers.HPA) { c.hpaChanged(stock.Ref()) })
	config.Gate.OnChange(func(namespace string) {
		for _, policy := range c.view.Policies.List(namespace) {
			c.queue.Add(policy.Autoscaler)
		}
	})
	return c
}

// Run works until ctx ends. Call it once the view and the gate have synced.
func (c *Controller) Run(ctx context.Context) { c.queue.Run(ctx, 1, c.review) }

// review queues a write for each policy that names an autoscaler and needs one. The
// autoscaler need not exist. It returns when the clock alone may next change a status.
func (c *Controller) review(ctx context.Context, ref autoscaler.Ref) (changes time.Time, _ error) {
	if ref.Kind == autoscaler.KindHPA {
		changes = c.followHPA(ctx, ref)
	}
	for _, policy := range c.view.PoliciesFor(ref) {
		status, turns := c.statusOf(policy)
		if changes = decision.Earlier(changes, turns); c.due(policy, &status) {
			c.config.Statuses.Now(c, types.NamespacedName{Namespace: policy.Namespace, Name: policy.Name})
		}
	}
	return changes, nil
}

// WriteStatus implements statusqueue.Writer.
func (c *Controller) WriteStatus(ctx context.Context, name types.NamespacedName) error {
	policy, exists := c.view.Policies.Get(name.Namespace, name.Name)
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
	if since := c.historyOf(policy).FailingSince; !since.IsZero() && policy.Controls.FallbackReplicas > 0 {
		status.FailingSince = new(metav1.NewTime(since).Rfc3339Copy())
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
	ref := policy.Autoscaler
	found, exists, invalid := c.examine(policy)
	switch inForce := c.view.PolicyFor(ref); {
	case !exists:
		return notReady("AutoscalerNotFound", "%s", c.describeMissing(ref)), false
	case inForce.Name != policy.Name:
		return notReady("Conflict", "the older ScalingPolicy %q already extends %s %q; merge the two", inForce.Name, ref.Kind, ref.Name), false
	case invalid != nil:
		return notReady("AutoscalerInvalid", "%s %q is invalid: %v", ref.Kind, ref.Name, invalid), false
	case policy.Problem != nil:
		return notReady("InvalidSpec", "%v", policy.Problem), true
	case len(found) > 0:
		var messages []string
		for _, finding := range found[:min(len(found), mostFindings)] {
			messages = append(messages, finding.Message)
		}
		return notReady(found[0].Code, "%s", strings.Join(messages, "\n")), true
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: "InForce", Message: fmt.Sprintf("the policy extends %s %q", ref.Kind, ref.Name)}, true
}

// mostFindings keeps a condition's message short.
const mostFindings = 8

// examine looks at the autoscaler that a policy names.
func (c *Controller) examine(policy *autoscalers.Policy) (found []findings.Finding, exists bool, invalid error) {
	ref := policy.Autoscaler
	if wpa, exists := c.view.WPAs.Get(ref.Namespace, ref.Name); exists && ref == wpa.Ref() {
		extended := wpa.Policy
		extended.Controls = policy.Controls
		return findings.Controls(&extended, nil), true, wpa.Invalid
	}
	if stock, exists := c.view.HPAs.Get(ref.Namespace, ref.Name); exists && ref == stock.Ref() {
		if request := c.Request(stock); request != nil {
			found = request.Findings()
		}
		return found, true, stock.Invalid
	}
	return nil, false, nil
}

func (c *Controller) describeMissing(ref autoscaler.Ref) string {
	kind, remedy := wpav1alpha1.Kind, "create it, or correct spec.autoscalerRef"
	if ref.Kind == autoscaler.KindHPA {
		kind = hpa.Kind
	} else if _, exists := c.view.HPAs.Get(ref.Namespace, ref.Name); exists {
		remedy = "for the HPA of that name, set spec.autoscalerRef.kind to " + hpa.Kind
	}
	return fmt.Sprintf("there is no %s %q in this namespace; %s", kind, ref.Name, remedy)
}
