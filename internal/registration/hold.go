package registration

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/tidemark-autoscaler/tidemark/internal/keep"
)

const (
	// Takeover names the two objects that exist from a takeover until its handback:
	// the ConfigMap in Tidemark's namespace that holds the former APIService, and
	// the ClusterRoleBinding that gives the server Role.
	Takeover = "tidemark-takeover"
	// Role is the ClusterRole that may write the external metrics APIService.
	Role = "tidemark-registration"
	// PreviewResource, in the advisor's group, answers as the external metrics API
	// would if Tidemark held it. The field selector metadata.name names the metric.
	PreviewResource = "externalmetrics"

	nameLabel = "app.kubernetes.io/name"
	appName   = "tidemark"
	ownerKind = "ClusterRole"
)

// ClusterRoles is the resource of ClusterRole.
var ClusterRoles = rbacv1.SchemeGroupVersion.WithResource("clusterroles")

// Owner returns the ClusterRole that is named after Tidemark's Service. Every way
// of uninstalling deletes it, and the garbage collector then deletes what it owns.
// A namespaced object could not own an APIService.
func Owner(ctx context.Context, client dynamic.Interface, own Service) (metav1.OwnerReference, error) {
	role, err := client.Resource(ClusterRoles).Get(ctx, own.Name, metav1.GetOptions{})
	if err != nil {
		return metav1.OwnerReference{}, fmt.Errorf("reading ClusterRole %s, which is to own the APIService: %w", own.Name, err)
	}
	return metav1.OwnerReference{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: ownerKind, Name: own.Name, UID: role.GetUID()}, nil
}

// Held returns the external metrics APIService with the advisor's Service and TLS settings.
func Held(advisor *APIService, owner metav1.OwnerReference) *APIService {
	api := &APIService{
		TypeMeta:   metav1.TypeMeta{APIVersion: APIServices.GroupVersion().String(), Kind: "APIService"},
		ObjectMeta: metav1.ObjectMeta{Name: ExternalMetrics, Labels: map[string]string{nameLabel: appName}},
		Spec:       advisor.Spec,
	}
	api.Spec.Group, api.Spec.Version = "external.metrics.k8s.io", "v1beta1"
	api.Adopt(owner)
	return api
}

// Adopt has the APIService deleted with Tidemark, and kept by a release or
// application that stops listing it.
func (a *APIService) Adopt(owner metav1.OwnerReference) {
	a.OwnerReferences = []metav1.OwnerReference{owner}
	a.Annotations = keep.Annotate(a.Annotations)
}

// IsOwnedBy reports whether uninstalling Tidemark would delete the APIService.
func (a *APIService) IsOwnedBy(own Service) bool {
	return slices.ContainsFunc(a.OwnerReferences, own.isOwner)
}

// Disown undoes Adopt, given the advisor's APIService. Left on, the owner would delete
// another provider's APIService along with Tidemark, and the annotations would have
// that provider's release leave it behind with no Service.
func (a *APIService) Disown(advisor *APIService) {
	own := advisor.Spec.Service
	if a.IsOwnedBy(own) {
		keep.Remove(&a.ObjectMeta, &advisor.ObjectMeta)
		if advisor.Annotations[ReleaseLists] != "" && advisor.Annotations[Unlisted] == "" {
			a.KeepUntilUnlisted()
		}
	}
	a.OwnerReferences = slices.DeleteFunc(a.OwnerReferences, own.isOwner)
	if a.Labels[nameLabel] == appName {
		delete(a.Labels, nameLabel)
	}
}

func (s Service) isOwner(reference metav1.OwnerReference) bool {
	return reference.Kind == ownerKind && reference.Name == s.Name
}
