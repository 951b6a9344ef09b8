package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
)

// revisionAnnotation is the same on a Deployment and on the ReplicaSet that it would add pods to.
const revisionAnnotation = "deployment.kubernetes.io/revision"

// templateShape adds the label by which a controller marks a revision, since matchLabelKeys often names it.
func templateShape(shapes *placement.Shapes, namespace string, template corev1.PodTemplateSpec, revision labels.Set, claimsVolumes bool) *placement.Shape {
	if shapes.LabelsOnly {
		return nil
	}
	template.Labels = labels.Merge(template.Labels, revision)
	return shapes.OfTemplate(namespace, &template, claimsVolumes)
}

// Workload describes a target's pods for placement. The newest pod of the current
// template stands for the next, because it shows what admission adds.
func (s *Store) Workload(target Target, skipOwnerCheck bool) placement.Workload {
	workload := placement.Workload{Own: sets.Set[*placement.Shape]{}}
	var object *builtin
	if kind := s.builtinOf(target.Kind); kind != nil {
		if found, exists := kind.cache.Get(target.Namespace, target.Name); exists && found.template != nil {
			object, workload.Template = found, found.template
		}
	}
	var current, other *Pod
	for _, pod := range s.Pods(target, skipOwnerCheck) {
		if pod.State.Finished() || pod.State.Terminating {
			continue
		}
		workload.Own.Insert(pod.shape)
		if object != nil {
			revision, known := s.revisionOf(pod, object)
			if workload.RollingOut = workload.RollingOut || (known && revision != object.revision); !known || revision != object.revision {
				other = newer(other, pod)
				continue
			}
		}
		current = newer(current, pod)
	}
	if workload.Next = workload.Template; current != nil {
		workload.Next = current.shape
	}
	// A Deployment scales all its ReplicaSets in proportion. A StatefulSet adds only pods of its current template.
	if other != nil && other.owner.Value().kind.Kind == "ReplicaSet" {
		workload.Earlier = other.shape
	}
	return workload
}

// revisionOf knows none for the pod of a bare ReplicaSet, which keeps no record of its templates.
func (s *Store) revisionOf(pod *Pod, target *builtin) (revision string, known bool) {
	parent := pod.owner.Value()
	if parent.uid == target.UID {
		revision = pod.Labels[appsv1.StatefulSetRevisionLabel]
	} else if set, found := s.builtins["replicaset"].cache.Get(target.Namespace, parent.name); found && set.UID == parent.uid && set.owner.uid == target.UID {
		revision = set.revision
	}
	return revision, revision != "" && target.revision != ""
}

// newer counts a pod that has yet to start as the newest. best may be nil.
func newer(best, pod *Pod) *Pod {
	switch {
	case best == nil:
		return pod
	case best.Started.IsZero() != pod.Started.IsZero():
		if pod.Started.IsZero() {
			return pod
		}
	case cmp.Or(pod.Started.Compare(best.Started), cmp.Compare(pod.Name, best.Name)) > 0:
		return pod
	}
	return best
}
