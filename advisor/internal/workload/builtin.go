package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/internal/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/watch"
)

// builtinKind is a kind of the apps group, which is watched rather than polled.
type builtinKind struct {
	Kind
	cache *watch.Cache[*builtin]
}

// builtin is what is kept of a Deployment, StatefulSet or ReplicaSet.
type builtin struct {
	metav1.ObjectMeta
	owner                    owner
	replicas, statusReplicas int32
	selector                 labels.Selector
	scaledByOther            bool
}

func watchBuiltins(kube kubernetes.Interface, namespaces []string, changed func(Reference)) map[string]*builtinKind {
	apps, options := kube.AppsV1(), watch.Options[*builtin]{Namespaces: namespaces}
	kind := func(name, resource string) Kind { return Kind{name, appsv1.SchemeGroupVersion.WithResource(resource)} }
	kinds := map[string]*builtinKind{
		"deployment": {kind("Deployment", "deployments"), watch.Builtin(kube, apps.Deployments, func(d *appsv1.Deployment) *builtin {
			return trim(&d.ObjectMeta, d.Spec.Replicas, d.Status.Replicas, d.Spec.Selector)
		}, options)},
		"statefulset": {kind("StatefulSet", "statefulsets"), watch.Builtin(kube, apps.StatefulSets, func(s *appsv1.StatefulSet) *builtin {
			return trim(&s.ObjectMeta, s.Spec.Replicas, s.Status.Replicas, s.Spec.Selector)
		}, options)},
		"replicaset": {kind("ReplicaSet", "replicasets"), watch.Builtin(kube, apps.ReplicaSets, func(r *appsv1.ReplicaSet) *builtin {
			return trim(&r.ObjectMeta, r.Spec.Replicas, r.Status.Replicas, r.Spec.Selector)
		}, options)},
	}
	for _, kind := range kinds {
		kind.cache.OnChange(func(before, after *builtin) { changed(cmp.Or(after, before).target(kind.Kind).Reference()) })
	}
	return kinds
}

func trim(meta *metav1.ObjectMeta, replicas *int32, statusReplicas int32, selector *metav1.LabelSelector) *builtin {
	kept := &builtin{
		ObjectMeta: watch.Identity(meta), owner: ownerOf(meta),
		replicas: ptr.Deref(replicas, 1), statusReplicas: statusReplicas,
		// Tidemark's entry holds only spec.replicas, so it goes when another writer changes that.
		scaledByOther: !slices.ContainsFunc(meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == statusqueue.FieldManager
		}),
	}
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		kept.selector = parsed
	}
	return kept
}

func (b *builtin) target(kind Kind) Target {
	return Target{
		Kind: kind, Namespace: b.Namespace, Name: b.Name, UID: b.UID, Version: b.ResourceVersion,
		Replicas: b.replicas, StatusReplicas: b.statusReplicas, Selector: b.selector, ScaledByOther: b.scaledByOther,
		scaleVersion: autoscalingv1.SchemeGroupVersion.String(),
	}
}
