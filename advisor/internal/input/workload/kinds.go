package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// discoverKinds lists every kind that can be scaled, each group's preferred version first.
func (s *Store) discoverKinds(ctx context.Context, _ struct{}) ([]Kind, error) {
	groups, lists, err := discovery.ToDiscoveryInterfaceWithContext(s.kube.Discovery()).ServerGroupsAndResourcesWithContext(ctx)
	// An aggregated API that is down must not hide the groups that answered.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("cannot list the cluster's kinds: %w", err)
	}
	resources := map[string][]metav1.APIResource{}
	for _, list := range lists {
		resources[list.GroupVersion] = list.APIResources
	}
	var kinds []Kind
	for _, group := range groups {
		for _, version := range group.Versions {
			served := resources[version.GroupVersion]
			for _, resource := range served {
				if slices.ContainsFunc(served, func(other metav1.APIResource) bool { return other.Name == resource.Name+"/scale" }) {
					kinds = append(kinds, Kind{resource.Kind, schema.GroupVersionResource{Group: group.Name, Version: version.Version, Resource: resource.Name}})
				}
			}
		}
	}
	return kinds, nil
}

func (s *Store) resolve(reference Reference) (Kind, error) {
	if builtin := s.builtinFor(reference); builtin != nil {
		return builtin.Kind, nil
	}
	switch discovered := s.kinds.Get(struct{}{}); {
	case discovered.Awaited():
		return Kind{}, ErrAwaited
	case discovered.Fetched.IsZero():
		return Kind{}, discovered.Err
	default:
		return chooseKind(discovered.Value, reference)
	}
}

// chooseKind goes by group and kind, as the HPA does, so that a reference
// outlives the version that it was written for.
func chooseKind(kinds []Kind, reference Reference) (Kind, error) {
	var matches []Kind // one for each group
	for _, kind := range kinds {
		version := kind.Resource.GroupVersion()
		switch {
		case !strings.EqualFold(kind.Name, reference.Kind):
		case reference.APIVersion == version.String():
			return kind, nil
		case reference.APIVersion != "" && reference.group() != version.Group:
		case len(matches) == 0 || matches[len(matches)-1].Resource.Group != version.Group:
			matches = append(matches, kind)
		}
	}
	switch len(matches) {
	case 0:
		return Kind{}, fmt.Errorf("the cluster has no kind %.80q with a scale subresource; install its CRD, or correct spec.scaleTargetRef",
			strings.TrimSpace(reference.APIVersion+" "+reference.Kind))
	case 1:
		return matches[0], nil
	}
	versions := make([]string, len(matches))
	for i, kind := range matches {
		versions[i] = kind.Resource.GroupVersion().String()
	}
	return Kind{}, fmt.Errorf("kind %s is ambiguous; set spec.scaleTargetRef.apiVersion to one of %s", reference.Kind, strings.Join(versions, ", "))
}
