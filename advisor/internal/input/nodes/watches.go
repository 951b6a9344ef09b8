package nodes

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/placement"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// kept is what a watch holds of an object.
type kept[T any] struct {
	metav1.ObjectMeta
	value T
}

func keep[T any](object metav1.Object, value T) *kept[T] {
	return &kept[T]{watch.Identity(object), value}
}

func (v *Inventory) watchNodes(kube kubernetes.Interface) *source {
	s := v.newSource("nodes")
	nodes := watch.Builtin(kube, func(string) client[*corev1.NodeList] { return observe(s, "", kube.CoreV1().Nodes()) },
		func(node *corev1.Node) *kept[*placement.Node] { return keep(node, placement.NewNode(node)) }, watch.Options[*kept[*placement.Node]]{})
	nodes.OnChange(func(before, after *kept[*placement.Node]) {
		var bare *placement.Node
		if after != nil {
			if bare = after.value; before != nil && before.value.Same(bare) {
				return // a heartbeat
			}
		}
		v.change(func() { v.editHost(cmp.Or(after, before).Name, func(h *host) { h.bare = bare }) })
	})
	s.watch = nodes
	return s
}

func (v *Inventory) watchNamespaces(kube kubernetes.Interface) *source {
	s := v.newSource("namespaces")
	namespaces := watch.Builtin(kube, func(string) client[*corev1.NamespaceList] { return observe(s, "", kube.CoreV1().Namespaces()) },
		func(namespace *corev1.Namespace) *kept[labels.Set] {
			return keep(namespace, labels.Set(namespace.Labels))
		}, watch.Options[*kept[labels.Set]]{})
	namespaces.OnChange(func(before, after *kept[labels.Set]) {
		if before == nil || after == nil || !maps.Equal(before.value, after.value) {
			latest := cmp.Or(after, before)
			v.change(func() { v.namespaces.set(latest.Name, latest.value, after != nil) })
		}
	})
	s.watch = namespaces
	return s
}

func (v *Inventory) watchQuotas(kube kubernetes.Interface, namespaces []string) *source {
	s := v.newSource("resourcequotas")
	quotas := watch.Builtin(kube,
		func(namespace string) client[*corev1.ResourceQuotaList] {
			return observe(s, namespace, kube.CoreV1().ResourceQuotas(namespace))
		},
		func(quota *corev1.ResourceQuota) *kept[*placement.Quota] {
			return keep(quota, placement.NewQuota(quota))
		},
		watch.Options[*kept[*placement.Quota]]{Namespaces: namespaces})
	quotas.OnChange(fileByNamespace(v, &v.quotas, func(quota *placement.Quota) string { return quota.Name }))
	s.watch = quotas
	return s
}

func (v *Inventory) watchLimitRanges(kube kubernetes.Interface, namespaces []string) *source {
	s := v.newSource("limitranges")
	ranges := watch.Builtin(kube,
		func(namespace string) client[*corev1.LimitRangeList] {
			return observe(s, namespace, kube.CoreV1().LimitRanges(namespace))
		},
		func(r *corev1.LimitRange) *kept[*placement.LimitRange] { return keep(r, placement.NewLimitRange(r)) },
		watch.Options[*kept[*placement.LimitRange]]{Namespaces: namespaces})
	ranges.OnChange(fileByNamespace(v, &v.limitRanges, func(r *placement.LimitRange) string { return r.Name }))
	s.watch = ranges
	return s
}

// fileByNamespace returns a handler that keeps each namespace's objects in order of name.
func fileByNamespace[T any](v *Inventory, filed *sharedMap[[]T], nameOf func(T) string) func(before, after *kept[T]) {
	return func(before, after *kept[T]) {
		latest := cmp.Or(after, before)
		v.change(func() {
			siblings := slices.DeleteFunc(slices.Clone(filed.entries[latest.Namespace]), func(sibling T) bool { return nameOf(sibling) == latest.Name })
			if after != nil {
				siblings = append(siblings, after.value)
			}
			slices.SortFunc(siblings, func(a, b T) int { return cmp.Compare(nameOf(a), nameOf(b)) })
			filed.set(latest.Namespace, siblings, len(siblings) > 0)
		})
	}
}
