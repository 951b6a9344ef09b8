package lint

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

// A new kind of constraint in a CRD must be taught to checkSchema, or lint would pass what the API server refuses.
func TestEveryConstraintOfTheCRDsIsChecked(t *testing.T) {
	checked := []string{
		"additionalProperties", "anyOf", "default", "description", "enum", "format", "items", "maxItems", "maxLength", "maximum",
		"minLength", "minimum", "pattern", "properties", "required", "type", "x-kubernetes-int-or-string",
		"x-kubernetes-list-map-keys", "x-kubernetes-list-type", "x-kubernetes-map-type", "x-kubernetes-validations",
	}
	rules := 0
	var visit func(path string, schema props)
	visit = func(path string, schema props) {
		var keywords map[string]json.RawMessage
		if text, err := json.Marshal(schema); err != nil || json.Unmarshal(text, &keywords) != nil {
			t.Fatal(path, err)
		}
		for keyword := range maps.Keys(keywords) {
			if !slices.Contains(checked, keyword) {
				t.Errorf("%s has %s", path, keyword)
			}
		}
		for _, rule := range schema.XValidations {
			if rules++; program(rule.Rule) == nil || rule.Message == "" { // which panics on one that does not compile
				t.Errorf("%s has a rule without a message", path)
			}
		}
		if schema.Items != nil {
			visit(path+"[]", *schema.Items.Schema)
		}
		for name, property := range schema.Properties {
			visit(path+"."+name, property)
		}
	}
	for kind, schema := range schemas() {
		visit(kind, schema.Properties["spec"])
	}
	if rules == 0 {
		t.Error("found no rule")
	}
}
