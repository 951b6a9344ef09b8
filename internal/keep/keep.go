// Package keep has the annotations that tell Helm, Argo CD and Flux to leave an
// object in the cluster when they stop managing it.
package keep

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// HelmPolicy, set to HelmKeep, counts for an upgrade when it is on the live
	// object, and for an uninstall only when it is in the release's stored manifest.
	HelmPolicy = "helm.sh/resource-policy"
	HelmKeep   = "keep"

	// FluxPrune, set to FluxKeep, is also accepted as a label.
	FluxPrune = "kustomize.toolkit.fluxcd.io/prune"
	FluxKeep  = "disabled"

	argoOptions = "argocd.argoproj.io/sync-options"
)

// The marks by which Argo CD and Flux know the objects that they manage.
const (
	// ArgoTracking is an annotation that starts with the application's name and a colon.
	ArgoTracking = "argocd.argoproj.io/tracking-id"
	// ArgoInstance and InstanceLabel are the labels that Argo CD can use instead.
	ArgoInstance  = "argocd.argoproj.io/instance"
	InstanceLabel = "app.kubernetes.io/instance"
	// FluxName is a label with the Kustomization's name.
	FluxName = "kustomize.toolkit.fluxcd.io/name"
)

var argoKeep = []string{"Prune=false", "Delete=false"}

// Annotate returns a copy of annotations that tells all three tools to keep the object.
func Annotate(annotations map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, annotations)
	kept[HelmPolicy], kept[FluxPrune] = HelmKeep, FluxKeep
	if !ByArgoCD(annotations) {
		others := slices.DeleteFunc(syncOptions(annotations), func(option string) bool {
			return strings.HasPrefix(option, "Prune=") || strings.HasPrefix(option, "Delete=")
		})
		kept[argoOptions] = strings.Join(append(others, argoKeep...), ",")
	}
	return kept
}

// Remove undoes Annotate. It leaves the annotation of an Argo CD application or a Flux
// Kustomization that also manages sibling, since that one would then prune the object.
func Remove(object, sibling *metav1.ObjectMeta) {
	delete(object.Annotations, HelmPolicy)
	sharesLabel := func(key string) bool { return object.Labels[key] != "" && object.Labels[key] == sibling.Labels[key] }
	if !sharesLabel(FluxName) {
		delete(object.Annotations, FluxPrune)
	}
	application, _, tracked := strings.Cut(object.Annotations[ArgoTracking], ":")
	if tracked && strings.HasPrefix(sibling.Annotations[ArgoTracking], application+":") || sharesLabel(ArgoInstance) || sharesLabel(InstanceLabel) {
		return
	}
	others := slices.DeleteFunc(syncOptions(object.Annotations), func(option string) bool { return slices.Contains(argoKeep, option) })
	if delete(object.Annotations, argoOptions); len(others) > 0 {
		object.Annotations[argoOptions] = strings.Join(others, ",")
	}
}

// IsAnnotated reports whether Annotate would change nothing.
func IsAnnotated(annotations map[string]string) bool {
	return maps.Equal(annotations, Annotate(annotations))
}

// ByArgoCD reports whether Argo CD neither prunes the object nor deletes it with its Application.
func ByArgoCD(annotations map[string]string) bool {
	options := syncOptions(annotations)
	return !slices.ContainsFunc(argoKeep, func(option string) bool { return !slices.Contains(options, option) })
}

func syncOptions(annotations map[string]string) []string {
	return strings.FieldsFunc(annotations[argoOptions], func(r rune) bool { return r == ',' || r == ' ' })
}
