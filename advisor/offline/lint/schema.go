package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/manifests"
)

type props = apiextensionsv1.JSONSchemaProps

var schemas = sync.OnceValue(func() map[string]*props {
	byKind := map[string]*props{}
	for _, k := range kinds {
		if k.custom {
			var crd apiextensionsv1.CustomResourceDefinition
			text, err := manifests.CRDs.ReadFile("crds/" + k.version.Group + "_" + k.resource + ".yaml")
			utilruntime.Must(err) // they are part of the program
			utilruntime.Must(yaml.Unmarshal(text, &crd))
			byKind[k.name] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		}
	}
	return byKind
})

func schemaOf(k kind) *props { return schemas()[k.name] }

// checkSchema applies a CRD's constraints and rules. The API server's own
// validator would bring the whole server into the plugin, and names no remedies.
func (c *checker) checkSchema(path string, value any, schema *props) {
	if value == nil || c.full() || slices.Contains(c.mistyped, path) {
		return
	}
	before := len(c.refusals)
	switch value := value.(type) {
	case map[string]any:
		c.checkObject(path, value, schema)
	case []any:
		c.checkList(path, value, schema)
	case string:
		c.checkText(path, value, schema)
	default:
		whole, isWhole := wholeNumber(value)
		if isWhole && schema.Minimum != nil && float64(whole) < *schema.Minimum {
			c.refuse(path, "is %d; set it to %v or more", whole, *schema.Minimum)
		}
		if isWhole && schema.Maximum != nil && float64(whole) > *schema.Maximum {
			c.refuse(path, "is %d; set it to %v or less", whole, *schema.Maximum)
		}
	}
	// A rule may count on the constraints within, such as a limit on length.
	if len(c.refusals) == before && !c.isMistyped(path) {
		c.checkRules(path, value, schema)
	}
}

func (c *checker) checkObject(path string, object map[string]any, schema *props) {
	within := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	for _, name := range schema.Required {
		if object[name] == nil && schema.Properties[name].Default == nil {
			c.refuse(within(name), "is missing; add it")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if property, known := schema.Properties[name]; known {
			c.checkSchema(within(name), object[name], &property)
		}
	}
}

func (c *checker) checkList(path string, items []any, schema *props) {
	if schema.MaxItems != nil && int64(len(items)) > *schema.MaxItems {
		c.refuse(path, "has %d entries; keep to the limit of %d", len(items), *schema.MaxItems)
		return
	}
	seen := sets.New[string]()
	for i, item := range items {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		if item == nil {
			c.refuse(itemPath, "is empty; remove its dash")
		}
		c.checkSchema(itemPath, item, schema.Items.Schema)
		if object, _ := item.(map[string]any); len(schema.XListMapKeys) == 1 {
			key := schema.XListMapKeys[0]
			if name, _ := object[key].(string); seen.Has(name) {
				c.refuse(itemPath+"."+key, "is %.60q, as is an earlier one; give each its own", name)
			} else if name != "" {
				seen.Insert(name)
			}
		}
	}
}

func (c *checker) checkText(path, text string, schema *props) {
	switch length := int64(utf8.RuneCountInString(text)); {
	case schema.MinLength != nil && length < *schema.MinLength:
		c.refuse(path, "has %d characters; write at least %d", length, *schema.MinLength)
	case schema.MaxLength != nil && length > *schema.MaxLength:
		c.refuse(path, "has %d characters; keep to the limit of %d", length, *schema.MaxLength)
	case schema.Pattern != "" && !pattern(schema.Pattern).MatchString(text):
		c.refuse(path, "is %.60q; write a value that matches %s", text, schema.Pattern)
	case len(schema.Enum) > 0:
		allowed := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			allowed[i] = strings.Trim(string(value.Raw), `"`)
		}
		c.checkEnum(path, text, allowed)
	}
}

func (c *checker) checkEnum(path, text string, allowed []string) bool {
	if slices.Contains(allowed, text) {
		return true
	}
	remedy := findings.Nearest(text, allowed...)
	if remedy == "" {
		remedy = "one of " + strings.Join(allowed, ", ")
	}
	c.add(findings.MisspeltValue.Errorf("%s is %.40q, which the API server refuses; write %s", path, text, remedy))
	return false
}
