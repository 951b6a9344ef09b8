package migrate

import (
	"context"
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

// releaseLists is the chart's annotation, on the advisor's APIService, for a
// release that lists the external metrics APIService too.
const releaseLists = "tidemark.dev/release-lists-external-metrics"

func (s *survey) ownReleaseLists() bool {
	release := setup.ReleaseOf(&s.advisor.ObjectMeta)
	return s.advisor.Annotations[releaseLists] != "" || s.external != nil && release.Name != "" && release == setup.ReleaseOf(&s.external.ObjectMeta)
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
	return h.execute(ctx, changes)
}
