package doctor

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

type crd struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Versions []crdVersion `json:"versions"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type crdVersion struct {
	Name         string `json:"name"`
	Served       bool   `json:"served"`
	Subresources struct {
		Status *struct{} `json:"status"`
	} `json:"subresources"`
}

func (e *examination) checkCRDs(ctx context.Context) []finding {
	return []finding{
		e.checkCRD(ctx, wpav1alpha1.Resource, "WPA"),
		e.checkCRD(ctx, providerv1alpha1.Resource, "DatadogMetric"),
		e.checkCRD(ctx, policyv1alpha1.ScalingPolicyResource, "ScalingPolicy"),
		e.checkCRD(ctx, policyv1alpha1.CapacityProviderResource, "CapacityProvider"),
	}
}

func (e *examination) checkCRD(ctx context.Context, resource schema.GroupVersionResource, kind string) finding {
	const remedy = "apply the CRD from Tidemark's manifests/crds"
	name := resource.GroupResource().String()
	found, err := getIfExists[crd](ctx, e, crds, "", name)
	switch {
	case err != nil:
		return couldNotCheck(name, err)
	case found == nil && e.absent():
		return pass("%s is absent, and comes with Tidemark", name)
	case found == nil:
		return warn("%s is absent, so there can be no %s", name, kind).mend(remedy)
	case found.DeletionTimestamp != nil:
		return fail("%s is being deleted, and every %s with it", name, kind).
			mend("save what is left with `kubectl get %s -A -o yaml`; once the CRD is gone, %s and restore them", name, remedy)
	case !meta.IsStatusConditionTrue(found.Status.Conditions, "Established"):
		return fail("%s is not established", name).mend("see the conditions in `kubectl describe crd %s`", name)
	case !slices.ContainsFunc(found.Spec.Versions, func(v crdVersion) bool {
		return v.Name == resource.Version && v.Served && v.Subresources.Status != nil
	}):
		return fail("%s does not serve %s with a status subresource", name, resource.Version).mend(remedy)
	}
	if owner := ownerOf(&found.ObjectMeta); owner.name != "" && !owner.keeps {
		return warn("%s belongs to %s; removing that can delete the CRD, and every %s with it", name, owner.name, kind).
			mend("before you remove it, %s", owner.release("crd", name))
	}
	return pass("%s is served, and no release or application is set to delete it", name)
}
