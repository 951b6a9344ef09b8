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

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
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
	readyReplicas            int32
	replicasManager          string
	selector                 labels.Selector
	scaledByOther            bool
	// template is nil for a Deployment's ReplicaSet, of which there are many, and with placement off.
	template *placement.Shape
	revision string
}

func watchBuiltins(kube kubernetes.Interface, namespaces []string, shapes *placement.Shapes, changed func(Reference)) map[string]*builtinKind {
	apps, options := kube.AppsV1(), watch.Options[*builtin]{Namespaces: namespaces}
	kind := func(name, resource string) Kind { return Kind{name, appsv1.SchemeGroupVersion.WithResource(resource)} }
	kinds := map[string]*builtinKind{
		"deployment": {kind("Deployment", "deployments"), watch.Builtin(kube, apps.Deployments, func(d *appsv1.Deployment) *builtin {
			kept := trim(&d.ObjectMeta, d.Spec.Replicas, d.Status.Replicas, d.Status.ReadyReplicas, d.Spec.Selector)
			// The template is used only while no pod has its hash, so any value that is no hash will do.
			kept.template = templateShape(shapes, d.Namespace, d.Spec.Template, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: "next"}, false)
			return kept
		}, options)},
		"statefulset": {kind("StatefulSet", "statefulsets"), watch.Builtin(kube, apps.StatefulSets, func(s *appsv1.StatefulSet) *builtin {
			kept := trim(&s.ObjectMeta, s.Spec.Replicas, s.Status.Replicas, s.Status.ReadyReplicas, s.Spec.Selector)
			kept.revision = s.Status.UpdateRevision
			kept.template = templateShape(shapes, s.Namespace, s.Spec.Template,
				labels.Set{appsv1.StatefulSetRevisionLabel: kept.revision}, len(s.Spec.VolumeClaimTemplates) > 0)
			return kept
		}, options)},
		"replicaset": {kind("ReplicaSet", "replicasets"), watch.Builtin(kube, apps.ReplicaSets, func(r *appsv1.ReplicaSet) *builtin {
			kept := trim(&r.ObjectMeta, r.Spec.Replicas, r.Status.Replicas, r.Status.ReadyReplicas, r.Spec.Selector)
			if kept.owner.kind.Kind != "Deployment" {
				kept.template = templateShape(shapes, r.Namespace, r.Spec.Template, nil, false)
			}
			return kept
		}, options)},
	}
	for _, kind := range kinds {
		kind.cache.OnChange(func(before, after *builtin) { changed(cmp.Or(after, before).target(kind.Kind).Reference()) })
	}
	return kinds
}

func trim(meta *metav1.ObjectMeta, replicas *int32, statusReplicas, readyReplicas int32, selector *metav1.LabelSelector) *builtin {
	kept := &builtin{
		ObjectMeta: watch.Identity(meta), owner: ownerOf(meta), revision: meta.Annotations[revisionAnnotation],
		replicas: ptr.Deref(replicas, 1), statusReplicas: statusReplicas, readyReplicas: readyReplicas,
		replicasManager: replicasManager(meta.ManagedFields),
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
		Generation: b.Generation, ReadyReplicas: b.readyReplicas, ReplicasManager: b.replicasManager,
		scaleVersion: autoscalingv1.SchemeGroupVersion.String(),
	}
}
