// Package datadogmetric reads DatadogMetrics and writes their status.
package datadogmetric

import (
	"strings"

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
	Spec   query.Spec
	Status v1alpha1.DatadogMetricStatus

	foreignWrite foreignWrite
}

// Decode never fails: the CRD's schema admits specs that its Go type does not.
func Decode(raw *unstructured.Unstructured, variables query.Variables) *Object {
	object := &Object{ObjectMeta: metav1.ObjectMeta{
		Namespace:       raw.GetNamespace(),
		Name:            raw.GetName(),
		ResourceVersion: raw.GetResourceVersion(),
	}}
	object.Spec = query.DecodeSpec(raw, variables)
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
