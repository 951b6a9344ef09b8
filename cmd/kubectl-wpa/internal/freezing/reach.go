package freezing

import (
	"context"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
)

// countUnreached counts the HPAs that do not follow a ScalingPolicy.
func countUnreached(ctx context.Context, client dynamic.Interface) (int, error) {
	inForce := map[autoscaler.Ref]string{}
	policies, err := client.Resource(policyv1alpha1.ScalingPolicyResource).List(ctx, metav1.ListOptions{})
	switch {
	case err == nil:
		slices.SortFunc(policies.Items, func(a, b unstructured.Unstructured) int { return spec.ByPrecedence(&b, &a) })
		for _, policy := range policies.Items { // the one in force comes last
			inForce[spec.Extended(&policy)] = policy.GetName()
		}
	case !apierrors.IsNotFound(err):
		return 0, err
	}
	hpas := inspect.List[autoscalingv2.HorizontalPodAutoscaler](ctx, client.Resource(inspect.HPAs), metav1.ListOptions{})
	count := len(hpas.Undecodable)
	for _, stock := range hpas.Items {
		compiled, err := hpa.Compile(&stock.Spec)
		if policy, extended := inForce[autoscaler.KindHPA.Ref(&stock)]; err != nil || !extended || !compiled.Follows(policy) {
			count++
		}
	}
	return count, hpas.Err
}
