// Package autoscalers watches autoscalers and the objects that govern them.
package autoscalers

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

const (
	byTarget     = "target"
	byAutoscaler = "autoscaler"
	byMetric     = "metric"
)

// View is the watched state. It is safe for concurrent use.
type View struct {
	watch.Group
	WPAs     *watch.Cache[*WPA]
	HPAs     *watch.Cache[*HPA]
	Policies *watch.Cache[*Policy]
	monitors *watch.Cache[*monitor]
	freezes  *watch.Cache[*freezeState]

	podAutoscalers []*watch.Cache[*podAutoscaler]
}

// NewView watches WPAs in namespaces, or everywhere for none, and other autoscalers
// everywhere. home is Tidemark's own namespace. changed is called for each WPA
// whose decision may be affected, and must not block.
func NewView(kube kubernetes.Interface, dynamic dynamic.Interface, home string, namespaces []string, changed func(types.NamespacedName)) *View {
	v := &View{
		WPAs: watch.Custom(dynamic, wpav1alpha1.Resource, DecodeWPA, watch.Options[*WPA]{
			Namespaces: namespaces,
			Indexes:    map[string]func(*WPA) []string{byTarget: func(w *WPA) []string { return []string{w.Target().Key()} }},
		}),
		HPAs: watch.Builtin(kube, kube.AutoscalingV2().HorizontalPodAutoscalers, trimHPA, watch.Options[*HPA]{
			Indexes: map[string]func(*HPA) []string{
				byTarget: func(h *HPA) []string { return []string{h.Target.Key()} },
				byMetric: func(h *HPA) []string { return h.MetricKeys },
			},
		}),
		Policies: watch.Custom(dynamic, policyv1alpha1.ScalingPolicyResource, decodePolicy, watch.Options[*Policy]{
			Namespaces: namespaces,
			Indexes:    map[string]func(*Policy) []string{byAutoscaler: func(p *Policy) []string { return []string{p.Autoscaler.String()} }},
		}),
		monitors: watch.Custom(dynamic, monitorResource, decodeMonitor, watch.Options[*monitor]{Namespaces: namespaces}),
		freezes:  watchFreeze(kube, home),
	}
	v.Group = watch.Group{v.WPAs, v.HPAs, v.Policies, v.monitors, v.freezes}

	all := func(wpas []*WPA) {
		for _, wpa := range wpas {
			changed(wpa.Key())
		}
	}
	onEither(v.WPAs, func(wpa *WPA) {
		changed(wpa.Key())
		all(v.WPAsOn(wpa.Target()))
	})
	onEither(v.HPAs, func(hpa *HPA) { all(v.WPAsOn(hpa.Target)) })
	v.watchPodAutoscalers(dynamic, func(target workload.Reference) { all(v.WPAsOn(target)) })
	onEither(v.Policies, func(policy *Policy) { changed(policy.Autoscaler) })
	onEither(v.monitors, func(m *monitor) { changed(types.NamespacedName{Namespace: m.Namespace, Name: m.Name}) })
	onEither(v.freezes, func(*freezeState) { all(v.WPAs.List("")) })
	return v
}

// onEither calls handle for an object both as it was and as it is, since an
// edit can turn it from one target to another.
func onEither[T interface {
	comparable
	metav1.Object
}](cache *watch.Cache[T], handle func(T)) {
	cache.OnChange(func(before, after T) {
		var none T
		for _, object := range []T{before, after} {
			if object != none {
				handle(object)
			}
		}
	})
}

// WPAsOn returns the WPAs that name a target.
func (v *View) WPAsOn(target workload.Reference) []*WPA {
	return slices.DeleteFunc(v.WPAs.ByIndex(target.Namespace, byTarget, target.Key()), func(wpa *WPA) bool { return !wpa.Target().Same(target) })
}

// PoliciesFor returns the policies that name a WPA. Only the first, the oldest, is in force.
func (v *View) PoliciesFor(wpa types.NamespacedName) []*Policy {
	policies := v.Policies.ByIndex(wpa.Namespace, byAutoscaler, wpa.String())
	slices.SortFunc(policies, func(a, b *Policy) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return policies
}

// PolicyFor returns the policy in force for a WPA, or an empty one.
func (v *View) PolicyFor(wpa types.NamespacedName) *Policy {
	if policies := v.PoliciesFor(wpa); len(policies) > 0 {
		return policies[0]
	}
	return &noPolicy
}

var noPolicy Policy
