package setup

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tidemark-autoscaler/tidemark/internal/keep"
)

const (
	helmRelease   = "meta.helm.sh/release-name"
	helmNamespace = "meta.helm.sh/release-namespace"

	// OperatorLabel is on all that Datadog's Operator made. It deletes what has the label and is no longer wanted.
	OperatorLabel = "operator.datadoghq.com/managed-by-store"
	// DatadogOperator is the Name of that Owner.
	DatadogOperator = "Datadog's Operator"
)

// Owner is whatever would delete an object along with itself. The zero value is nothing.
type Owner struct {
	// Name is printed in steps that people paste, so what it takes from free text is escaped.
	Name string
	// Release is set for a Helm release.
	Release types.NamespacedName
	// Keeps is true where the object itself shows that it would be left behind.
	Keeps bool
}

// IsHelm reports whether the owner is a Helm release.
func (o Owner) IsHelm() bool { return o.Release.Name != "" }

// OwnerOf goes by owner references, labels, annotations and field managers.
func OwnerOf(object *metav1.ObjectMeta) Owner {
	annotations, labels := object.Annotations, object.Labels
	if labels[OperatorLabel] != "" {
		return Owner{Name: DatadogOperator}
	}
	if len(object.OwnerReferences) > 0 {
		return Owner{Name: url.QueryEscape(object.OwnerReferences[0].Kind) + " " + url.QueryEscape(object.OwnerReferences[0].Name)}
	}
	if release := ReleaseOf(object); release.Name != "" {
		return Owner{Name: "the Helm release " + release.String(), Release: release, Keeps: chartKeeps(object)}
	}
	if name := labels[keep.FluxName]; name != "" {
		return Owner{Name: "the Flux Kustomization " + name, Keeps: annotations[keep.FluxPrune] == keep.FluxKeep || labels[keep.FluxPrune] == keep.FluxKeep}
	}
	if application := argoApplication(object); application != "" {
		return Owner{Name: "the Argo CD application " + application, Keeps: keep.ByArgoCD(annotations)}
	}
	return Owner{}
}

// Untrack removes the marks by which the Operator, Argo CD or the garbage collector would
// delete an object that its owner does not list at present. Each marks it again once it does.
func Untrack(object *metav1.ObjectMeta) {
	object.OwnerReferences = nil
	delete(object.Labels, OperatorLabel)
	delete(object.Labels, keep.ArgoInstance)
	delete(object.Annotations, keep.ArgoTracking)
	if ReleaseOf(object).Name == "" { // Argo CD 2 tracks by this label
		delete(object.Labels, keep.InstanceLabel)
	}
}

// ReleaseOf returns the Helm release that an object's annotations name, or the zero value.
// A name that Helm would not accept is no release's, and could pass for a flag in a command.
func ReleaseOf(object *metav1.ObjectMeta) types.NamespacedName {
	release := types.NamespacedName{Namespace: object.Annotations[helmNamespace], Name: object.Annotations[helmRelease]}
	if !isName(release.Namespace) || !isName(release.Name) {
		return types.NamespacedName{}
	}
	return release
}

func isName(text string) bool {
	return len(validation.IsDNS1123Subdomain(text)) == 0
}

// chartKeeps is true only if Helm wrote the annotation: it uninstalls by the
// manifest that it stored, and does not look at the live object.
func chartKeeps(object *metav1.ObjectMeta) bool {
	return object.Annotations[keep.HelmPolicy] == keep.HelmKeep && slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return strings.Contains(entry.Manager, "helm") && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+keep.HelmPolicy+`"`))
	})
}

func argoApplication(object *metav1.ObjectMeta) string {
	if application, _, tracked := strings.Cut(object.Annotations[keep.ArgoTracking], ":"); tracked {
		return url.QueryEscape(application)
	}
	if application := object.Labels[keep.ArgoInstance]; application != "" {
		return application
	}
	// Argo CD may track by a label that charts set too, or not mark a CRD at all.
	if slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "argocd") }) {
		return cmp.Or(object.Labels[keep.InstanceLabel], "that applied it")
	}
	return ""
}
