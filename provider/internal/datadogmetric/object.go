// Package datadogmetric reads DatadogMetrics and writes their status.
package datadogmetric

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/internal/stored"
	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// generatedPrefix marks the objects that the Cluster Agent made for plain names.
const generatedPrefix = "dcaautogen-"

// Object is what is kept of a DatadogMetric.
type Object struct {
	metav1.ObjectMeta
	Spec   Spec
	Status v1alpha1.DatadogMetricStatus

	foreignWrite foreignWrite
}

// Spec is a checked spec.
type Spec struct {
	Query   query.Query
	Buckets query.Buckets
	// MaxAge and TimeWindow are 0 when left to the defaults.
	MaxAge, TimeWindow time.Duration
	AlwaysActive       bool
	// Problem says what is wrong and what to change, if the spec is unusable.
	Problem string
}

// Decode never fails: the CRD's schema admits specs that its Go type does not.
func Decode(raw *unstructured.Unstructured, variables query.Variables) *Object {
	object := &Object{ObjectMeta: metav1.ObjectMeta{
		Namespace:       raw.GetNamespace(),
		Name:            raw.GetName(),
		ResourceVersion: raw.GetResourceVersion(),
	}}
	object.Spec.AlwaysActive, _ = strconv.ParseBool(raw.GetAnnotations()[v1alpha1.AlwaysActiveAnnotation])
	if err := object.Spec.decode(raw, variables); err != nil {
		object.Spec.Problem = err.Error()
	}
	object.Status, object.foreignWrite = stored.Status[v1alpha1.DatadogMetricStatus](raw), lastForeignWrite(raw)
	return object
}

// NamespacedName identifies the object.
func (o *Object) NamespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// Generated reports whether the Cluster Agent made the object. It stays the
// Agent's, so that a rollback finds it as it was.
func (o *Object) Generated() bool { return strings.HasPrefix(o.Name, generatedPrefix) }

func (s *Spec) decode(raw *unstructured.Unstructured, variables query.Variables) error {
	written, _, _ := unstructured.NestedString(raw.Object, "spec", "query") // anything but a string is empty
	var err error
	if s.Query, err = variables.Compile(written); err != nil {
		return fmt.Errorf("spec.query cannot be used: %w", err)
	}
	s.Buckets = query.BucketsOf(s.Query.Sent)
	if s.MaxAge, err = duration(raw, "maxAge"); err != nil {
		return err
	}
	s.TimeWindow, err = duration(raw, "timeWindow")
	return err
}

func duration(raw *unstructured.Unstructured, field string) (time.Duration, error) {
	value, _, _ := unstructured.NestedFieldNoCopy(raw.Object, "spec", field)
	if value == nil || value == "" {
		return 0, nil
	}
	text := fmt.Sprint(value)
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return 0, fmt.Errorf("spec.%s is %.40q; write a positive duration such as 90s, 10m or 1h30m", field, text)
	}
	return parsed, nil
}
