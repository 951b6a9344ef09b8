package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/keep"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

type protection struct {
	executor
	backup string
}

func newProtectCommand(env plugin.Environment) *cobra.Command {
	p := protection{executor: executor{out: env.Out}}
	command := &cobra.Command{
		Use:   "protect",
		Short: "Back up WPAs, DatadogMetrics and DatadogMonitors, and keep their CRDs from being deleted",
		Long: `Saves the objects and their CRDs to a file. It then marks the CRDs to be kept, on
the CRDs themselves and in the stored manifest of each Helm release that owns one,
which is what "helm uninstall" goes by. An upgrade of that release stores a new
manifest, so run this again before you uninstall it. Only releases that Helm stores
in Secrets are marked. If Argo CD or Flux replaces your CRDs, put the annotations
in their source too.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := newSurvey(command.Context(), env)
			if err != nil {
				return err
			}
			p.backup = freeName(cmp.Or(p.backup, "tidemark-backup-"+env.Clock.Now().UTC().Format("20060102-150405")+".yaml"))
			return p.run(command.Context(), s)
		},
	}
	p.addFlag(command)
	command.Flags().StringVar(&p.backup, "backup", "", "The `file` to save to, with a number added if it exists. Defaults to tidemark-backup-TIME.yaml")
	return command
}

// datadogCRDs returns those that exist.
func (s *survey) datadogCRDs(ctx context.Context) ([]*metav1.ObjectMeta, error) {
	var found []*metav1.ObjectMeta
	for _, resource := range setup.DatadogResources {
		crd, err := setup.GetIfExists[metav1.PartialObjectMetadata](ctx, s.Client, setup.CRDs, "", resource.GroupResource().String())
		if err != nil {
			return nil, err
		}
		if crd != nil {
			found = append(found, &crd.ObjectMeta)
		}
	}
	return found, nil
}

func (p *protection) run(ctx context.Context, s *survey) error {
	crds, err := s.datadogCRDs(ctx)
	if err != nil {
		return err
	}
	if len(crds) == 0 {
		p.say("The cluster has none of Datadog's CRDs, so there is nothing to protect.")
		return nil
	}
	saving, err := s.backUp(ctx, p.backup)
	if err != nil {
		return err
	}
	// The backup comes before anything that may fail for lack of a right.
	if err := p.execute(ctx, []change{saving}); err != nil {
		return err
	}

	var changes []change
	var unprotected []string
	releases := map[string]bool{}
	for _, crd := range crds {
		switch owner := setup.OwnerOf(crd); {
		case owner.IsHelm():
			releases[owner.Release.Name] = true
		case owner.Name == setup.DatadogOperator || len(crd.OwnerReferences) > 0:
			unprotected = append(unprotected, crd.Name+" belongs to "+owner.Name)
		}
		changes = append(changes, s.annotate(setup.CRDs, "CRD", crd)...)
	}
	// The first version of Tidemark's chart listed the APIService, and Argo CD would prune it in an upgrade.
	if s.holds() {
		changes = append(changes, s.annotate(registration.APIServices, "APIService", &s.external.ObjectMeta)...)
	}
	for _, release := range slices.Sorted(maps.Keys(releases)) {
		more, err := s.keepInRelease(ctx, release)
		if err != nil {
			return err
		}
		changes = append(changes, more...)
	}
	if err := p.execute(ctx, changes); err != nil {
		return err
	}
	if len(unprotected) > 0 {
		return fmt.Errorf("%s, which no annotation stops; remove that owner from the CRD's metadata, or rely on the policy %s",
			strings.Join(unprotected, "; "), setup.ProtectionPolicy)
	}
	p.conclude("Removing the CRDs' owners now leaves the CRDs and their objects. After a Helm upgrade of one, run this again.")
	return nil
}

// annotate returns no change for an object that is marked already.
func (s *survey) annotate(resource schema.GroupVersionResource, kind string, object *metav1.ObjectMeta) []change {
	if keep.IsAnnotated(object.Annotations) {
		return nil
	}
	added := map[string]*string{}
	for key, value := range keep.Annotate(object.Annotations) {
		if object.Annotations[key] != value {
			added[key] = &value
		}
	}
	return []change{{fmt.Sprintf("Annotate %s %s to be kept by Helm, Argo CD and Flux", kind, object.Name), func(ctx context.Context) error {
		return s.patchAnnotations(ctx, resource, object.Name, added)
	}}}
}

// patchAnnotations removes those that are nil.
func (s *survey) patchAnnotations(ctx context.Context, resource schema.GroupVersionResource, name string, annotations map[string]*string) error {
	encoded, err := json.Marshal(annotations)
	if err == nil {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":%s}}`, encoded)
		_, err = s.Client.Resource(resource).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: plugin.FieldManager})
	}
	return err
}

func (s *survey) keepInRelease(ctx context.Context, release string) ([]change, error) {
	latest, err := setup.LatestRevisions(ctx, s.Cluster, release)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, resource := range setup.DatadogResources {
		names = append(names, resource.GroupResource().String())
	}
	var changes []change
	for _, stored := range latest {
		if stored.Annotations[setup.KeepsCRDs] == "true" {
			continue
		}
		if status := stored.Labels["status"]; strings.HasPrefix(status, "pending") {
			return nil, fmt.Errorf("the Helm release %s/%s is %s; run this again when Helm has finished", stored.Namespace, release, status)
		}
		revision, err := readRevision(ctx, s.Cluster, stored)
		if err != nil {
			return nil, err
		}
		if err := revision.keepCRDs(names); err != nil {
			return nil, err
		}
		metav1.SetMetaDataAnnotation(&revision.secret.ObjectMeta, setup.KeepsCRDs, "true")
		changes = append(changes, change{
			fmt.Sprintf("Mark the CRDs to be kept in the manifest of the Helm release %s/%s (Secret %s)", stored.Namespace, release, stored.Name),
			func(ctx context.Context) error { return revision.write(ctx, s.Cluster) },
		})
	}
	return changes, nil
}
