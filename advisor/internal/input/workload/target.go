package workload

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

// ErrAwaited means that the first look at a target is still under way.
var ErrAwaited = errors.New("the target is being looked up")

// Reference is a target as an autoscaler names it.
type Reference struct {
	Namespace string
	wpav1alpha1.CrossVersionObjectReference
}

// Key is the same for references that may mean one object; Same makes sure.
// Kubernetes' own lookup of kinds accepts lower case, so this does too.
func (r Reference) Key() string { return r.Namespace + "/" + lowerKind(r.Kind) + "/" + r.Name }

// lowerKind allocates nothing for the usual kinds, which each decision looks up ten times.
func lowerKind(kind string) string {
	switch kind {
	case "Deployment":
		return "deployment"
	case "ReplicaSet":
		return "replicaset"
	case "StatefulSet":
		return "statefulset"
	}
	return strings.ToLower(kind)
}

// Same reports whether two references mean one object. A missing apiVersion matches any.
func (r Reference) Same(other Reference) bool {
	return r.Namespace == other.Namespace && r.Name == other.Name && strings.EqualFold(r.Kind, other.Kind) &&
		(r.APIVersion == "" || other.APIVersion == "" || r.group() == other.group())
}

func (r Reference) group() string {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group
}

// Kind is a kind that has a scale subresource.
type Kind struct {
	Name     string
	Resource schema.GroupVersionResource
}

// Target is a workload as its scale subresource shows it.
type Target struct {
	Kind            Kind
	Namespace, Name string
	UID             types.UID
	Version         string // the resource version

	Replicas, StatusReplicas int32
	// Selector is nil for a kind that does not publish one.
	Selector labels.Selector
	// ScaledByOther is true where it is known that Tidemark did not set Replicas.
	ScaledByOther bool
	// Generation, ReadyReplicas and ReplicasManager, the field manager that set
	// Replicas, are zero for a kind that is polled.
	Generation      int64
	ReadyReplicas   int32
	ReplicasManager string
	// scaleVersion is the apiVersion of this kind's Scale, which not all share.
	scaleVersion string
}

// Reference returns the target's name in full.
func (t Target) Reference() Reference {
	return Reference{t.Namespace, wpav1alpha1.CrossVersionObjectReference{
		APIVersion: t.Kind.Resource.GroupVersion().String(), Kind: t.Kind.Name, Name: t.Name,
	}}
}

func notFound(kind Kind, namespace, name string) error {
	return fmt.Errorf("%s %q does not exist in namespace %s; create it, or correct spec.scaleTargetRef", kind.Name, name, namespace)
}

func forbidden(kind Kind) error {
	return fmt.Errorf(`RBAC denies access to the target; add this rule to a role that is bound to Tidemark's ServiceAccount: `+
		`{apiGroups: [%q], resources: ["%s/scale"], verbs: [get, update]}`, kind.Resource.Group, kind.Resource.Resource)
}
