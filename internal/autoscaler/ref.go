// Package autoscaler names an autoscaler of any kind.
package autoscaler

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Kind is the name that messages give to a kind of autoscaler.
type Kind string

// The kinds. Tidemark knows a DatadogPodAutoscaler only as a rival.
const (
	KindWPA Kind = "WPA"
	KindHPA Kind = "HPA"
	KindDPA Kind = "DatadogPodAutoscaler"
)

// Ref keys an autoscaler in every queue and cache. Two of different kinds may share a name.
type Ref struct {
	Kind            Kind
	Namespace, Name string
}

// Ref returns the reference to an object of this kind.
func (k Kind) Ref(object metav1.Object) Ref { return Ref{k, object.GetNamespace(), object.GetName()} }

// NamespacedName leaves out the kind.
func (r Ref) NamespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// String leaves out the namespace, as in "HPA web", for messages to those who work in it.
func (r Ref) String() string { return string(r.Kind) + " " + r.Name }
