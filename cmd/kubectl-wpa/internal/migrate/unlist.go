package migrate

import (
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/keep"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

func (s *survey) ownReleaseLists() bool {
	release := setup.ReleaseOf(&s.advisor.ObjectMeta)
	return s.advisor.Annotations[registration.ReleaseLists] != "" || s.external != nil && release.Name != "" && release == setup.ReleaseOf(&s.external.ObjectMeta)
}

// unlist takes the external metrics APIService out of the stored revisions of
// Tidemark's own release, which list it if it began with the chart's first version.
// A rollback to one would overwrite another provider's, and an uninstall delete it.
func (h *handback) unlist(ctx context.Context, s *survey) error {
	release := setup.ReleaseOf(&s.advisor.ObjectMeta)
	if release.Name == "" {
		return nil
	}
	revisions, err := setup.Revisions(ctx, s.Cluster, release.Name)
	if err != nil {
		return err
	}
	var changes []change
	for _, stored := range revisions {
		revision, err := readRevision(ctx, s.Cluster, stored)
		if err != nil {
			return err
		}
		if revision.Namespace != release.Namespace || !revision.lists("APIService", registration.ExternalMetrics) {
			continue
		}
		revision.drop("APIService", registration.ExternalMetrics)
		changes = append(changes, change{
			fmt.Sprintf("Take the APIService out of the manifest of the Helm release %s (Secret %s)", release, stored.Name),
			func(ctx context.Context) error { return revision.write(ctx, s.Cluster) },
		})
	}
	live, err := registration.Get(ctx, s.Client, registration.ExternalMetrics)
	if err != nil {
		return err
	}
	kept := live != nil && live.Annotations[registration.KeptUntilUnlisted] != ""
	if s.advisor.Annotations[registration.Unlisted] == "" && (len(changes) > 0 || kept || s.ownReleaseLists()) {
		changes = append(changes, change{"Note on APIService " + registration.Advisor + " that the release no longer lists the other", func(ctx context.Context) error {
			return s.patchAnnotations(ctx, registration.APIServices, registration.Advisor, map[string]*string{registration.Unlisted: ptr.To("true")})
		}})
	}
	// Left on, it would have the provider's own release leave the APIService behind without a Service.
	if kept {
		changes = append(changes, change{"Remove " + keep.HelmPolicy + " from APIService " + live.Name, func(ctx context.Context) error {
			return s.patchAnnotations(ctx, registration.APIServices, live.Name, map[string]*string{keep.HelmPolicy: nil, registration.KeptUntilUnlisted: nil})
		}})
	}
	return h.execute(ctx, changes)
}
