// Package keep has the annotations that tell Helm, Argo CD and Flux to leave an
// object in the cluster when they stop managing it.
package keep

import (
	"maps"
	"slices"
	"strings"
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
