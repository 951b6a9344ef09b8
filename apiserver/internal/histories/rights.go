package histories

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	externalmetrics "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// right is something that the cluster may allow the caller.
type right struct {
	verb            string
	resource        schema.GroupVersionResource
	namespace, name string
}

func toGetAutoscaler(namespace, autoscaler string) right {
	if name, isHPA := strings.CutPrefix(autoscaler, v1alpha1.HPAPrefix); isHPA {
		return right{"get", autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), namespace, name}
	}
	return right{"get", wpav1alpha1.Resource, namespace, autoscaler}
}

func toGetWorkload(workload history.Workload) right {
	if workload.Kind == history.HPA {
		return toGetAutoscaler(workload.Namespace, v1alpha1.HPAPrefix+workload.Name)
	}
	return right{"get", appsv1.SchemeGroupVersion.WithResource(strings.ToLower(workload.Kind) + "s"), workload.Namespace, workload.Name}
}

// authorize asks what the cluster would for the caller's own requests. It comes
// before any look-up, so a refusal does not tell whether the autoscaler exists.
func (s *Storage) authorize(ctx context.Context, namespace string, spec v1alpha1.MetricHistorySpec) error {
	var needed []right
	if spec.Autoscaler != "" {
		needed = append(needed, toGetAutoscaler(namespace, spec.Autoscaler))
	}
	if metric := spec.ReplicasMetric; metric != nil {
		needed = append(needed, right{"list", externalmetrics.SchemeGroupVersion.WithResource(metric.Name), namespace, ""})
	}
	if len(spec.Queries) > 0 { // whoever may do that can have any query answered already
		needed = append(needed, right{"create", providerv1alpha1.Resource, namespace, ""})
	}
	for _, workload := range spec.Workloads {
		if create := (right{"create", v1alpha1.HistoryResource, workload.Namespace, ""}); workload.Namespace != "" && workload.Namespace != namespace && !slices.Contains(needed, create) {
			needed = append(needed, create)
		}
	}
	for _, r := range needed {
		switch allowed, err := s.allowsAny(ctx, r); {
		case err != nil:
			return err
		case !allowed:
			return forbidden(ctx, nameOf(spec), r, "")
		}
	}
	return nil
}

// divide sorts workloads by whether the caller may get each, or one of its autoscalers.
func (s *Storage) divide(ctx context.Context, workloads []history.Workload) (readable, hidden []history.Workload, err error) {
	byAutoscaler, listed := map[history.Workload][]right{}, map[string]bool{}
	for _, workload := range workloads {
		if namespace := workload.Namespace; !listed[namespace] {
			listed[namespace] = true
			targets, err := s.Source.Targets(namespace)
			if err != nil {
				return nil, nil, err
			}
			for autoscaler, target := range targets {
				scaled := workloadOf(namespace, target)
				byAutoscaler[scaled] = append(byAutoscaler[scaled], toGetAutoscaler(namespace, autoscaler))
			}
		}
		// The authorizer caches its answers, so a right to the whole namespace costs one review for all.
		exact := append([]right{toGetWorkload(workload)}, byAutoscaler[history.Workload{Namespace: workload.Namespace, Kind: workload.Kind, Name: workload.Name}]...)
		broad := slices.Clone(exact)
		for i := range broad {
			broad[i].name = ""
		}
		switch allowed, err := s.allowsAny(ctx, append(broad, exact...)...); {
		case err != nil:
			return nil, nil, err
		case allowed:
			readable = append(readable, workload)
		default:
			hidden = append(hidden, workload)
		}
	}
	return readable, hidden, nil
}

func (s *Storage) allowsAny(ctx context.Context, rights ...right) (bool, error) {
	caller, known := request.UserFrom(ctx)
	if !known {
		return false, apierrors.NewUnauthorized("the request has no user")
	}
	for _, r := range rights {
		decision, _, err := s.Authorizer.Authorize(ctx, authorizer.AttributesRecord{
			User: caller, Verb: r.verb, ResourceRequest: true, Namespace: r.namespace, Name: r.name,
			APIGroup: r.resource.Group, APIVersion: r.resource.Version, Resource: r.resource.Resource,
		})
		switch {
		case decision == authorizer.DecisionAllow:
			return true, nil
		case err != nil:
			return false, apierrors.NewInternalError(fmt.Errorf("cannot check the caller's rights: %w", err))
		}
	}
	return false, nil
}

func forbidden(ctx context.Context, name string, missing right, alternative string) error {
	caller, _ := request.UserFrom(ctx) // allowsAny has refused a request without one
	return apierrors.NewForbidden(v1alpha1.HistoryResource.GroupResource(), name, fmt.Errorf(
		"user %q must also be allowed to %s resource %q in API group %q in the namespace %q%s",
		caller.GetName(), missing.verb, missing.resource.Resource, missing.resource.Group, missing.namespace, alternative))
}
