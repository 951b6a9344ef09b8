package fields

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Decode fills what into points to, a struct unless AnyCase is set, and ignores unknown
// fields. It checks types first, as a quantity such as 1e-999999999 takes minutes to parse.
func (f Field) Decode(into any) error {
	f.Type = reflect.TypeOf(into)
	for field := range f.Walk() {
		if err := field.CheckType(); err != nil {
			return err
		}
	}
	var err error
	if f.AnyCase {
		text, _ := json.Marshal(f.Value) // without it, Unmarshal fails
		err = json.Unmarshal(text, into)
	} else { // faster than JSON, which counts: the server decodes a WPA whenever its status changes
		content, _ := f.Value.(map[string]any)
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
	}
	if err != nil {
		return Errorf(f.Path, "cannot be read: %.200q; correct that value", err.Error())
	}
	return nil
}

// CheckType returns an error with a remedy if the value does not fit the type.
func (f Field) CheckType() error {
	if f.Type == nil || f.Value == nil {
		return nil
	}
	if fits, remedy := f.fits(); !fits {
		return Errorf(f.Path, "is %s; %s", Show(f.Value), remedy)
	}
	return nil
}

func (f Field) fits() (fits bool, remedy string) {
	text, isText := f.Value.(string)
	switch f.Type {
	case reflect.TypeFor[resource.Quantity]():
		if strings.HasSuffix(text, "%") {
			return false, "write a plain quantity, without the percent sign"
		}
		_, valid := figure.ParseQuantity(fmt.Sprint(f.Value))
		return valid, `write a quantity such as "0.5", "500m" or "2Gi", in at most 64 characters and with an exponent under 100`
	case reflect.TypeFor[metav1.Duration]():
		return isText, "write a duration with its unit, such as 90s or 5m"
	case reflect.TypeFor[metav1.Time]():
		_, err := time.Parse(time.RFC3339, text)
		return err == nil, "write a time such as 2027-11-26T00:00:00Z"
	}
	switch actual := reflect.TypeOf(f.Value).Kind(); f.Type.Kind() {
	case reflect.String:
		if actual == reflect.Map || actual == reflect.Slice {
			return false, "write text"
		}
		return isText, "quote it, since it must be text"
	case reflect.Bool:
		return actual == reflect.Bool, "write true or false, without quotes"
	case reflect.Int32, reflect.Int64:
		if f.Overflows() {
			return false, fmt.Sprint("write a number of at most ", math.MaxInt32)
		}
		_, isWhole := WholeNumber(f.Value)
		return isWhole, "write a whole number, without quotes or a unit"
	case reflect.Slice:
		return actual == reflect.Slice, "write a list, with a dash before each item"
	default:
		return actual == reflect.Map, "write its fields below it, indented and without a dash"
	}
}

// Overflows reports a number that is too large for its int32. Some versions of Kubernetes store one in a custom resource.
func (f Field) Overflows() bool {
	whole, isWhole := WholeNumber(f.Value)
	return isWhole && f.Type.Kind() == reflect.Int32 && f.Type.OverflowInt(whole)
}

// WholeNumber accepts 2.0 too, which kubectl sends as 2.
func WholeNumber(value any) (int64, bool) {
	if decimal, isDecimal := value.(float64); isDecimal {
		return int64(decimal), decimal == math.Trunc(decimal) && math.Abs(decimal) < math.MaxInt64
	}
	whole, isWhole := value.(int64)
	return whole, isWhole
}

// Show describes a value briefly, for a message.
func Show(value any) string {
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
