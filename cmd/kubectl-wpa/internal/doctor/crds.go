package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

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
	findings := []finding{
		e.checkCRD(ctx, wpav1alpha1.Resource, "WPA"),
		e.checkCRD(ctx, providerv1alpha1.Resource, "DatadogMetric"),
		e.checkCRD(ctx, policyv1alpha1.ScalingPolicyResource, "ScalingPolicy"),
		e.checkCRD(ctx, policyv1alpha1.CapacityProviderResource, "CapacityProvider"),
	}
	// Tidemark needs this one only for lifecycle control, and does not install it.
	name := setup.Monitors.GroupResource().String()
	if monitors, err := setup.GetIfExists[crd](ctx, e.Client, setup.CRDs, "", name); err != nil {
		findings = append(findings, couldNotCheck(name, err))
	} else if monitors != nil {
		findings = append(findings, e.checkProtection(ctx, &monitors.ObjectMeta, "DatadogMonitor"))
	}
	return findings
}

func (e *examination) checkCRD(ctx context.Context, resource schema.GroupVersionResource, kind string) finding {
	const remedy = "apply the CRD from Tidemark's manifests/crds"
	name := resource.GroupResource().String()
	found, err := setup.GetIfExists[crd](ctx, e.Client, setup.CRDs, "", name)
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
	return e.checkProtection(ctx, &found.ObjectMeta, kind)
}

func (e *examination) checkProtection(ctx context.Context, crd *metav1.ObjectMeta, kind string) finding {
	owner := setup.OwnerOf(crd)
	kept, keptErr := setup.OwnerKeeps(ctx, e.Cluster, crd)
	if kept {
		return pass("%s is served, and no release or application is set to delete it", crd.Name)
	}
	protected, err := setup.PolicyProtects(ctx, e.Cluster, crd)
	if protected {
		return pass("%s belongs to %s, and the policy %s refuses its deletion", crd.Name, owner.Name, setup.ProtectionPolicy)
	}
	if err := cmp.Or(keptErr, err); err != nil {
		return couldNotCheck("whether "+owner.Name+" can delete "+crd.Name, err)
	}
	exposed := fail("%s belongs to %s; removing that can delete the CRD, and every %s with it", crd.Name, owner.Name, kind).
		mend("run `kubectl wpa migrate protect`, and again after each upgrade of a release")
	if !strings.HasSuffix(crd.Name, "."+wpav1alpha1.Resource.Group) {
		exposed = warn("%s", exposed.Message).mend("mark it to be kept in that owner's source, as Tidemark's chart does")
	} else if e.absent() && setup.SupportsPolicy(e.Cluster) { // the policy comes with Tidemark
		exposed.Status = warning
	}
	return exposed
}
