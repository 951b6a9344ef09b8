package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

// scalable is a kind with a scale subresource.
type scalable struct {
	kind     string
	resource schema.GroupResource
}

func (e *examination) checkTargets(ctx context.Context, own subject) []finding {
	wpas := e.wpas()
	findings := gaps("WPAs' targets", wpas)
	if len(wpas.Items) == 0 {
		return findings
	}
	kinds, err := e.scalableKinds()
	if err != nil {
		return append(findings, couldNotCheck("WPAs' targets", err))
	}
	var unresolved []string
	namespaces := map[string][]string{} // by resource
	for _, object := range wpas.Items {
		target := object.Spec.ScaleTargetRef
		if resource, found := resolve(kinds, target); found {
			namespaces[resource.String()] = append(namespaces[resource.String()], object.Namespace)
		} else {
			unresolved = append(unresolved, fmt.Sprintf("wpa %s/%s targets %q", object.Namespace, object.Name, strings.TrimSpace(target.APIVersion+" "+target.Kind)))
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(namespaces)) {
		findings = append(findings, e.checkTargetKind(ctx, own, resource, namespaces[resource]))
	}
	if len(unresolved) > 0 {
		findings = append(findings, warn("the cluster serves no such kind with a scale subresource, or more than one").about(unresolved).
			mend("install the kind's CRD, or correct kind and apiVersion in spec.scaleTargetRef"))
	}
	return findings
}

func (e *examination) checkTargetKind(ctx context.Context, own subject, resource string, namespaces []string) finding {
	verbs := "get update"
	if slices.Contains([]string{"deployments.apps", "statefulsets.apps", "replicasets.apps"}, resource) {
		verbs = "update" // these are watched
	}
	denied, err := e.lacking(ctx, own, rights(verbs, resource+"/scale", "", ""))
	if err == nil && len(denied) > 0 {
		// RoleBindings where the WPAs are will do as well.
		var wanted []right
		slices.Sort(namespaces)
		for _, namespace := range slices.Compact(namespaces) {
			wanted = append(wanted, rights(verbs, resource+"/scale", namespace, "")...)
		}
		denied, err = e.lacking(ctx, own, wanted)
	}
	if err != nil {
		return couldNotCheck("the right to scale "+resource, err)
	}
	if len(denied) == 0 {
		return pass("Tidemark may scale %s", resource)
	}
	parsed := schema.ParseGroupResource(resource)
	return fail("WPAs target %s, and Tidemark lacks these rights", resource).about(denied).
		mend("grant them to %s; in the chart, add {apiGroup: %q, resource: %s} to rbac.extraScaleTargets", own.user, parsed.Group, parsed.Resource)
}

func (e *examination) scalableKinds() ([]scalable, error) {
	_, lists, err := e.Discovery.ServerGroupsAndResources()
	// An aggregated API that is down must not hide the groups that answered.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	var kinds []scalable
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := scalable{resource.Kind, schema.GroupResource{Group: groupOf(list.GroupVersion), Resource: resource.Name}}
			scales := slices.ContainsFunc(list.APIResources, func(other metav1.APIResource) bool { return other.Name == resource.Name+"/scale" })
			if scales && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds, nil
}

// resolve goes by group and kind, as Tidemark does.
func resolve(kinds []scalable, target wpav1alpha1.CrossVersionObjectReference) (schema.GroupResource, bool) {
	var matches []schema.GroupResource
	for _, kind := range kinds {
		if strings.EqualFold(kind.kind, target.Kind) && (target.APIVersion == "" || groupOf(target.APIVersion) == kind.resource.Group) {
			matches = append(matches, kind.resource)
		}
	}
	if len(matches) != 1 {
		return schema.GroupResource{}, false
	}
	return matches[0], true
}

func groupOf(apiVersion string) string {
	return schema.FromAPIVersionAndKind(apiVersion, "").Group
}
