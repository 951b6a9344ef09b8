package lint

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// checkFields finds unknown fields, and values of the wrong type.
func (c *checker) checkFields(object map[string]any, shape reflect.Type) {
	for field := range findings.Fields("", object, shape) {
		switch {
		case c.full():
			return
		case field.Type == nil:
			c.add(findings.UnknownField.Errorf("%.100q is not a field of a %s, so kubectl refuses it; %s", field.Path, c.kind.name, findings.Respell(field, c.kind.resource)))
		case field.Value == nil, strings.HasPrefix(field.Path, "status"): // both are dropped
		case overflows(field): // which not every version of Kubernetes refuses in a custom kind
			c.mistyped = append(c.mistyped, field.Path)
			c.add(findings.InvalidSpec.Errorf("%s is %v; write a number of at most %d", field.Path, field.Value, math.MaxInt32))
		default:
			if remedy := c.remedyForType(field); remedy != "" {
				c.mistyped = append(c.mistyped, field.Path)
				c.refuse(field.Path, "is %s; %s", shown(field.Value), remedy)
			}
		}
	}
}

func overflows(field findings.Field) bool {
	whole, isWhole := wholeNumber(field.Value)
	return isWhole && field.Type.Kind() == reflect.Int32 && field.Type.OverflowInt(whole)
}

// isMistyped reports whether a value, or one within it, has the wrong type.
func (c *checker) isMistyped(path string) bool {
	return slices.ContainsFunc(c.mistyped, func(mistyped string) bool {
		rest, within := strings.CutPrefix(mistyped, path)
		return within && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// remedyForType is empty for a value that fits its type.
func (c *checker) remedyForType(field findings.Field) string {
	text, isText := field.Value.(string)
	unless := func(fits bool, remedy string) string {
		if fits {
			return ""
		}
		return remedy
	}
	switch field.Type {
	case reflect.TypeFor[resource.Quantity]():
		return c.remedyForQuantity(field.Value)
	case reflect.TypeFor[metav1.Duration]():
		return unless(isText, "write a duration with its unit, such as 90s or 5m")
	case reflect.TypeFor[metav1.Time]():
		_, err := time.Parse(time.RFC3339, text)
		return unless(err == nil, "write a time such as 2027-11-26T00:00:00Z")
	}
	switch actual := reflect.TypeOf(field.Value).Kind(); field.Type.Kind() {
	case reflect.String:
		if actual == reflect.Map || actual == reflect.Slice {
			return "write text"
		}
		return unless(isText, "quote it, since it must be text")
	case reflect.Bool:
		return unless(actual == reflect.Bool, "write true or false, without quotes")
	case reflect.Int32, reflect.Int64:
		_, isWhole := wholeNumber(field.Value)
		return unless(isWhole, "write a whole number, without quotes or a unit")
	case reflect.Slice:
		return unless(actual == reflect.Slice, "write a list, with a dash before each item")
	default:
		return unless(actual == reflect.Map, "write its fields below it, indented and without a dash")
	}
}

func (c *checker) remedyForQuantity(value any) string {
	text := fmt.Sprint(value)
	_, isWhole := wholeNumber(value)
	switch decimal, isDecimal := value.(float64); {
	case strings.HasSuffix(text, "%"):
		return "write a plain quantity, without the percent sign"
	case !figure.IsQuantity(text):
		return `write a quantity such as "0.5", "500m" or "2Gi", in at most 64 characters and with an exponent under 100`
	case isDecimal && !isWhole && c.kind.custom:
		return fmt.Sprintf(`the API server refuses a bare decimal here, so quote it: "%s"`, strconv.FormatFloat(decimal, 'f', -1, 64))
	}
	return ""
}

// wholeNumber takes 2.0 too, which kubectl sends as 2.
func wholeNumber(value any) (int64, bool) {
	if decimal, isDecimal := value.(float64); isDecimal {
		return int64(decimal), decimal == math.Trunc(decimal) && math.Abs(decimal) < math.MaxInt64
	}
	whole, isWhole := value.(int64)
	return whole, isWhole
}

func shown(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("%.60q", value)
	case []any:
		return "a list"
	case map[string]any:
		return "a set of fields"
	}
	return fmt.Sprint(value)
}
