package query

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

// WaiveAnnotation lists the codes of findings that are not to be reported for its object, with commas between them.
const WaiveAnnotation = "tidemark.dev/waive"

// Spec is a DatadogMetric's checked spec.
type Spec struct {
	Query Query
	// MaxAge and TimeWindow are 0 when left to the defaults.
	MaxAge, TimeWindow time.Duration
	AlwaysActive       bool
	// Waived is the text of WaiveAnnotation.
	Waived string
	// Problem says what is wrong and what to change, if the spec is unusable.
	Problem string
	// ProblemField is the field that Problem is about.
	ProblemField fields.Path
}

// DecodeSpec never fails: the CRD's schema admits specs that its Go type does not.
func DecodeSpec(object *unstructured.Unstructured, variables Variables) (spec Spec) {
	annotations := object.GetAnnotations()
	spec.AlwaysActive, _ = strconv.ParseBool(annotations[v1alpha1.AlwaysActiveAnnotation])
	spec.Waived = annotations[WaiveAnnotation]
	if err := spec.decode(object, variables); err != nil {
		spec.Problem, spec.ProblemField = err.Error(), fields.PathOf(err)
	}
	return spec
}

func (s *Spec) decode(object *unstructured.Unstructured, variables Variables) (err error) {
	if s.Query, err = variables.Compile(writtenQuery(object)); err != nil {
		return fields.Errorf("spec.query", "cannot be used: %w", err)
	}
	if s.MaxAge, err = durationField(object, "maxAge"); err != nil {
		return err
	}
	s.TimeWindow, err = durationField(object, "timeWindow")
	return err
}

// writtenQuery is empty for anything but a string.
func writtenQuery(object *unstructured.Unstructured) string {
	written, _, _ := unstructured.NestedString(object.Object, "spec", "query")
	return written
}

func durationField(object *unstructured.Unstructured, field string) (time.Duration, error) {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", field)
	if value == nil || value == "" {
		return 0, nil
	}
	text := fmt.Sprint(value)
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return 0, fields.Errorf(fields.Path("spec").Child(field), "is %.40q; write a positive duration such as 90s, 10m or 1h30m", text)
	}
	return parsed, nil
}
