package doctor

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	helmRelease   = "meta.helm.sh/release-name"
	helmNamespace = "meta.helm.sh/release-namespace"
	helmPolicy    = "helm.sh/resource-policy"
	argoTracking  = "argocd.argoproj.io/tracking-id"
	argoInstance  = "argocd.argoproj.io/instance"
	argoOptions   = "argocd.argoproj.io/sync-options"
	fluxName      = "kustomize.toolkit.fluxcd.io/name"
	fluxPrune     = "kustomize.toolkit.fluxcd.io/prune"
)

// owner is whatever would delete an object along with itself. The zero value is nothing.
type owner struct {
	name string
	// keeps is true where it has been told to leave the object behind.
	keeps bool
	// steps free the object, whose kind and name stand for OBJECT.
	steps string
}

func (o owner) release(kind, name string) string {
	return strings.ReplaceAll(o.steps, "OBJECT", kind+" "+name)
}

func ownerOf(object *metav1.ObjectMeta) owner {
	annotations, labels := object.Annotations, object.Labels
	if len(object.OwnerReferences) > 0 {
		reference := object.OwnerReferences[0]
		return owner{name: reference.Kind + " " + reference.Name, steps: "remove metadata.ownerReferences with `kubectl edit OBJECT`, once that owner no longer restores them"}
	}
	if release := annotations[helmRelease]; release != "" {
		return owner{
			name: fmt.Sprintf("the Helm release %s/%s", annotations[helmNamespace], release), keeps: chartKeeps(object),
			steps: "`kubectl annotate OBJECT " + helmPolicy + "=keep`; upgrade the release with values that leave it out, since " +
				"`helm uninstall` ignores an annotation that is not in the chart; then `kubectl annotate OBJECT " + helmRelease + "- " + helmNamespace + "-`",
		}
	}
	if name := labels[fluxName]; name != "" {
		return owner{
			name: "the Flux Kustomization " + name, keeps: annotations[fluxPrune] == "disabled" || labels[fluxPrune] == "disabled",
			steps: "annotate OBJECT with " + fluxPrune + "=disabled in that Kustomization's source",
		}
	}
	if application := argoApplication(object); application != "" {
		options := annotations[argoOptions]
		return owner{
			name: "the Argo CD application " + application, keeps: strings.Contains(options, "Delete=false") && strings.Contains(options, "Prune=false"),
			steps: "annotate OBJECT with " + argoOptions + "=Delete=false,Prune=false in that application's source",
		}
	}
	return owner{}
}

// chartKeeps is true only if Helm wrote the annotation: it uninstalls by the
// manifest that it stored, and does not look at the live object.
func chartKeeps(object *metav1.ObjectMeta) bool {
	return object.Annotations[helmPolicy] == "keep" && slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return strings.Contains(entry.Manager, "helm") && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+helmPolicy+`"`))
	})
}

func argoApplication(object *metav1.ObjectMeta) string {
	if application, _, tracked := strings.Cut(object.Annotations[argoTracking], ":"); tracked {
		return application
	}
	if application := object.Labels[argoInstance]; application != "" {
		return application
	}
	// Argo CD may track by a label that charts set too, or not mark a CRD at all.
	if slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "argocd") }) {
		if application := object.Labels["app.kubernetes.io/instance"]; application != "" {
			return application
		}
		return "that applied it"
	}
	return ""
}

// isForeign is true of an owner that is known not to be Tidemark's own.
func (e *examination) isForeign(o owner) bool {
	return o.name != "" && e.tidemark != nil && o.name != ownerOf(&e.tidemark.ObjectMeta).name
}
