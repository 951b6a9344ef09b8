package workload

import (
	"slices"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// maxOwnerDepth ends a cycle. Real chains have up to three links: an operator's
// resource, a Deployment and a ReplicaSet.
const maxOwnerDepth = 8

// owner is an object's controller, or else its first owner. It is zero for none.
type owner struct {
	kind schema.GroupKind
	name string
	uid  types.UID
}

func ownerOf(meta *metav1.ObjectMeta) owner {
	if len(meta.OwnerReferences) == 0 {
		return owner{}
	}
	reference := metav1.GetControllerOfNoCopy(meta)
	if reference == nil {
		reference = &meta.OwnerReferences[0]
	}
	return owner{schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind(), reference.Name, reference.UID}
}

// Pods returns the pods that match a target's selector and, unless
// skipOwnerCheck, belong to it.
func (s *Store) Pods(target Target, skipOwnerCheck bool) []*Pod {
	if target.Selector == nil {
		return nil
	}
	pods := s.pods.matching(target.Namespace, target.Selector)
	if skipOwnerCheck {
		return pods
	}
	// Siblings mostly stand together, so this saves nearly every walk.
	var last unique.Handle[owner]
	var lastBelongs bool
	return slices.DeleteFunc(pods, func(pod *Pod) bool {
		if pod.owner != last {
			last, lastBelongs = pod.owner, s.leadsTo(pod.owner.Value(), target)
		}
		return !lastBelongs
	})
}

// leadsTo follows owner references. Where the chain cannot be read, it trusts the selector.
func (s *Store) leadsTo(link owner, target Target) bool {
	for range maxOwnerDepth {
		switch {
		case link.uid == "":
			return false
		case link.uid == target.UID:
			return true
		case link.kind.Group == target.Kind.Resource.Group && strings.EqualFold(link.kind.Kind, target.Kind.Name):
			return false // another of the target's kind
		}
		kind := s.builtin(link.kind.Group, link.kind.Kind)
		if kind == nil {
			// A migration Job often carries its application's labels, but no built-in workload owns one.
			return s.builtinOf(target.Kind) == nil || (link.kind.Kind != "Job" && link.kind.Kind != "DaemonSet")
		}
		parent, found := kind.cache.Get(target.Namespace, link.name)
		if !found || parent.UID != link.uid {
			return true
		}
		link = parent.owner
	}
	return false
}
