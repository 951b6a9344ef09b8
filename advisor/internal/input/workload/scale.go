package workload

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// ErrUnconfirmed marks a failed write that may have been applied all the same.
var ErrUnconfirmed = errors.New("the API server did not confirm the scale")

type scaleKey struct {
	kind            Kind
	namespace, name string
}

func (s *Store) getScale(ctx context.Context, key scaleKey) (Target, error) {
	scale, err := s.dynamic.Resource(key.kind.Resource).Namespace(key.namespace).Get(ctx, key.name, metav1.GetOptions{}, "scale")
	switch {
	case apierrors.IsNotFound(err):
		return Target{}, notFound(key.kind, key.namespace, key.name)
	case apierrors.IsForbidden(err):
		return Target{}, forbidden(key.kind)
	case err != nil:
		return Target{}, fmt.Errorf("cannot read the scale of %s %q: %w", key.kind.Name, key.name, err)
	}
	target := Target{
		Kind: key.kind, Namespace: key.namespace, Name: key.name, UID: scale.GetUID(), Version: scale.GetResourceVersion(),
		Replicas: replicasIn(scale, "spec"), StatusReplicas: replicasIn(scale, "status"), scaleVersion: scale.GetAPIVersion(),
	}
	// targetSelector is its name in the older Scale that OpenShift's DeploymentConfig serves.
	for _, field := range []string{"selector", "targetSelector"} {
		text, _, _ := unstructured.NestedString(scale.Object, "status", field)
		if selector, err := labels.Parse(text); err == nil && text != "" {
			target.Selector = selector
		}
	}
	return target, nil
}

// Scale sets the replicas of a target that is unchanged since it was read, and
// returns it as it now is. A conflict is returned as the API server gave it.
func (s *Store) Scale(ctx context.Context, target Target, replicas int32) (Target, error) {
	scale := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": int64(replicas)}}}
	scale.SetAPIVersion(target.scaleVersion)
	scale.SetKind("Scale")
	scale.SetNamespace(target.Namespace)
	scale.SetName(target.Name)
	scale.SetResourceVersion(target.Version)
	scale, err := s.dynamic.Resource(target.Kind.Resource).Namespace(target.Namespace).
		Update(ctx, scale, metav1.UpdateOptions{FieldManager: statusqueue.FieldManager}, "scale")

	var refusal apierrors.APIStatus
	switch {
	case deniedByRBAC(err):
		return target, forbidden(target.Kind)
	case errors.As(err, &refusal) && refusal.Status().Code < 500:
		return target, err
	case err != nil:
		return target, fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	case replicasIn(scale, "spec") == target.Replicas:
		return target, fmt.Errorf("the API server kept %d replicas; look for an admission webhook that resets them", target.Replicas)
	}
	target.Version, target.Replicas = scale.GetResourceVersion(), replicasIn(scale, "spec")
	return target, nil
}

// deniedByRBAC tells the authorizer's 403 from an admission policy's, whose own words say more.
func deniedByRBAC(err error) bool {
	return apierrors.IsForbidden(err) && authorizerWording.MatchString(err.Error())
}

var authorizerWording = regexp.MustCompile(`cannot \w+ resource`)

func replicasIn(scale *unstructured.Unstructured, part string) int32 {
	replicas, _, _ := unstructured.NestedInt64(scale.Object, part, "replicas")
	return int32(replicas) // an int32 in every version of Scale
}
