package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/manifests"
)

// crdSchema validates a custom resource with the API server's own code.
type crdSchema struct {
	structural *structuralschema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// readSchema panics on an error, since the CRDs are part of the program.
func readSchema(group, resource string) *crdSchema {
	var crd apiextensionsv1.CustomResourceDefinition
	text, err := manifests.CRDs.ReadFile("crds/" + group + "_" + resource + ".yaml")
	utilruntime.Must(errors.Join(err, yaml.Unmarshal(text, &crd)))
	var props apiextensions.JSONSchemaProps
	utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil))
	structural, err := structuralschema.NewStructural(&props)
	utilruntime.Must(err)
	openAPI := validation.NewSchemaValidatorFromOpenAPI(structural.ToKubeOpenAPI())
	return &crdSchema{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}
}

// validate returns the refusals of inner fields first, since they may be the cause of the others.
func (s *crdSchema) validate(written map[string]any) (refusals []findings.Finding) {
	// A copy by way of JSON, as kubectl sends it, in which 2.0 becomes 2.
	var object map[string]any
	text, err := json.Marshal(written)
	utilruntime.Must(errors.Join(err, json.Unmarshal(text, &object)))
	delete(object, "status") // which the API server drops
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	defaulting.Default(object, s.structural)
	broken, _ := s.rules.Validate(context.Background(), nil, s.structural, object, nil, celconfig.RuntimeCELCostBudget)
	faults := slices.Concat(validation.ValidateCustomResource(nil, object, s.openAPI), listtype.ValidateListSetsAndMaps(nil, s.structural, object), broken)
	for _, fault := range faults {
		refusals = append(refusals, refusalFor(fault))
	}
	// A tilde sorts after the dot or bracket that starts an inner field.
	slices.SortStableFunc(refusals, func(a, b findings.Finding) int { return cmp.Compare(a.Field+"~", b.Field+"~") })
	return refusals
}

// refusalFor keeps the API server's words, but shortens a long value and names the field once.
func refusalFor(fault *field.Error) findings.Finding {
	if text, isText := fault.BadValue.(string); isText {
		fault.BadValue = fmt.Sprintf("%.60s", text)
	}
	fault.Detail = strings.TrimPrefix(fault.Detail, fault.Field+" in body ")
	code := findings.RefusedByAPIServer
	if fault.Type == field.ErrorTypeNotSupported {
		code = findings.MisspeltValue
	}
	// A fault that has no field, such as a failed anyOf, is printed with the path <nil>.
	return code.Errorf("", "%.600v", fault).At(fields.Path(strings.TrimPrefix(fault.Field, "<nil>")))
}
