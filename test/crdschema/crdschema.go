// Package crdschema holds a generated CRD against the one that it must match.
package crdschema

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Compare fails the test unless the two CRD files have the same spec. Only
// descriptions, and the order of required fields, may differ.
func Compare(t testing.TB, oursPath, referencePath string) {
	t.Helper()
	diff := cmp.Diff(load(t, referencePath), load(t, oursPath),
		cmpopts.IgnoreFields(apiextensionsv1.JSONSchemaProps{}, "Description"),
		cmpopts.IgnoreFields(apiextensionsv1.CustomResourceColumnDefinition{}, "Description"),
		cmp.FilterPath(isRequired, cmp.Transformer("sorted", func(names []string) sortedNames {
			return slices.Sorted(slices.Values(names))
		})))
	if diff != "" {
		t.Errorf("%s differs from %s (-reference +ours):\n%s", oursPath, referencePath, diff)
	}
}

type sortedNames []string

func isRequired(path cmp.Path) bool {
	field, ok := path.Last().(cmp.StructField)
	return ok && field.Name() == "Required"
}

func load(t testing.TB, path string) apiextensionsv1.CustomResourceDefinitionSpec {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	if len(crd.Spec.Versions) == 0 {
		t.Fatalf("%s holds no CRD", path)
	}
	return crd.Spec
}
