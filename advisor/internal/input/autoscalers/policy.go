package autoscalers

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// Policy is a ScalingPolicy, read and checked once.
type Policy struct {
	metav1.ObjectMeta
	Autoscaler autoscaler.Ref
	Status     policyv1alpha1.ScalingPolicyStatus

	Controls decision.Controls
	// ProtectionQuery is empty without scale-in protection.
	ProtectionQuery string
	// Problem says what part of the policy is not in force.
	Problem error
}

func decodePolicy(object *unstructured.Unstructured) *Policy {
	policy := &Policy{
		ObjectMeta: watch.Identity(object),
		Autoscaler: spec.Extended(object),
	}
	written, err := spec.DecodePolicy(object)
	if err != nil {
		policy.Controls.Broken = true
		policy.Problem = fmt.Errorf("the policy cannot be read, so it pauses scaling down until it is corrected: %w", err)
	} else {
		policy.Controls, policy.Problem = spec.CompileControls(&written)
	}
	if protection := written.ScaleInProtection; protection != nil {
		policy.ProtectionQuery = protection.Query
	}
	// Read apart from the spec, or a broken policy would seem to have none and be written for ever.
	policy.Status = stored.Status[policyv1alpha1.ScalingPolicyStatus](object)
	policy.Status.Conditions = stored.DatedConditions(policy.Status.Conditions)
	return policy
}
