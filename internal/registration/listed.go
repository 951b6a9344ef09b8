package registration

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/keep"
)

// A Helm release that began with the chart's first version lists the external
// metrics APIService, until a handback takes it out of the stored revisions.
const (
	// ReleaseLists is the chart's annotation, on the advisor's APIService, for such a release.
	ReleaseLists = "tidemark.dev/release-lists-external-metrics"
	// Unlisted, there too, tells the chart that no revision lists it any more. A rollback can restore ReleaseLists.
	Unlisted = "tidemark.dev/external-metrics-unlisted"
	// KeptUntilUnlisted shows that Helm's annotation on another provider's APIService is Tidemark's.
	KeptUntilUnlisted = "tidemark.dev/kept-until-unlisted"
)

// KeepUntilUnlisted stops such a release from deleting another provider's APIService.
func (a *APIService) KeepUntilUnlisted() {
	if a.Annotations[keep.HelmPolicy] != keep.HelmKeep {
		metav1.SetMetaDataAnnotation(&a.ObjectMeta, keep.HelmPolicy, keep.HelmKeep)
		metav1.SetMetaDataAnnotation(&a.ObjectMeta, KeptUntilUnlisted, "true")
	}
}
