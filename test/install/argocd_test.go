package install

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
)

// Argo CD renders with "helm template --include-crds" and applies the result. When
// an Application is deleted, so is each object that does not say Delete=false.
func TestTheArgoCDWay(t *testing.T) {
	r := newRelease(t, "gitops")
	kubectl(t, "create", "-f", manifests+"/crds/datadoghq.com_watermarkpodautoscalers.yaml")
	render := func(flags ...string) (path string, objects []*unstructured.Unstructured) {
		rendered := r.helm("template", append(flags, "--include-crds")...)
		objects, err := controlplane.Decode(rendered)
		must(t, err)
		return tempFile(t, rendered), objects
	}

	path, _ := render()
	kubectl(t, "apply", "-f", path)
	must(t, r.runReplica().Kill())
	kubectl(t, "apply", "-f", "testdata/wpa.yaml")

	path, objects := render("--values=testdata/upgrade.yaml")
	kubectl(t, "apply", "-f", path)
	kubectl(t, "diff", "-f", path) // fails if a second apply would change anything
	if annotations := get(t, crds, wpaCRD).GetAnnotations(); annotations["kubectl.kubernetes.io/last-applied-configuration"] != "" {
		t.Error("Datadog's CRD was applied over")
	}

	var deletable []string
	for _, object := range objects {
		if object.GetName() == advisorAPI {
			if written, ignored := fieldsWrittenByOthers(t, object), ignoredDifferences(t, "APIService"); !slices.Equal(written, ignored) {
				t.Errorf("the Application ignores %v, but the fields that differ are %v", ignored, written)
			}
		}
		if !strings.Contains(object.GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=false,Delete=false") {
			document, err := yaml.Marshal(object)
			must(t, err)
			deletable = append(deletable, string(document))
		}
	}
	kubectl(t, "delete", "--wait=false", "-f", tempFile(t, strings.Join(deletable, "---\n")))
	expectCleanRemoval(t)
}

func fieldsWrittenByOthers(t *testing.T, rendered *unstructured.Unstructured) (pointers []string) {
	live, _, err := unstructured.NestedMap(get(t, apiServices, rendered.GetName()).Object, "spec")
	must(t, err)
	for name, value := range live {
		if wanted, _, _ := unstructured.NestedFieldNoCopy(rendered.Object, "spec", name); !reflect.DeepEqual(value, wanted) {
			pointers = append(pointers, "/spec/"+name)
		}
	}
	return pointers
}

func ignoredDifferences(t *testing.T, kind string) (pointers []string) {
	text, err := os.ReadFile(chart + "/examples/argocd-application.yaml")
	must(t, err)
	var application struct {
		Spec struct {
			IgnoreDifferences []struct {
				Kind         string
				JSONPointers []string
			}
		}
	}
	must(t, yaml.Unmarshal(text, &application))
	for _, entry := range application.Spec.IgnoreDifferences {
		if entry.Kind == kind {
			pointers = append(pointers, entry.JSONPointers...)
		}
	}
	return pointers
}
