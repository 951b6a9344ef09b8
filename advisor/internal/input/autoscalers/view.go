// Package autoscalers watches autoscalers and the objects that govern them.
package autoscalers

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/workload"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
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
func NewView(kube kubernetes.Interface, dynamic dynamic.Interface, home string, namespaces []string, changed func(autoscaler.Ref)) *View {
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
			Indexes:    map[string]func(*Policy) []string{byAutoscaler: func(p *Policy) []string { return []string{indexKey(p.Autoscaler)} }},
		}),
		monitors: watch.Custom(dynamic, monitorResource, decodeMonitor, watch.Options[*monitor]{Namespaces: namespaces}),
		freezes:  watchFreeze(kube, home),
	}
	v.Group = watch.Group{v.WPAs, v.HPAs, v.Policies, v.monitors, v.freezes}

	all := func(wpas []*WPA) {
		for _, wpa := range wpas {
			changed(wpa.Ref())
		}
	}
	OnEither(v.WPAs, func(wpa *WPA) {
		changed(wpa.Ref())
		all(v.WPAsOn(wpa.Target()))
	})
	OnEither(v.HPAs, func(hpa *HPA) { all(v.WPAsOn(hpa.Target)) })
	v.watchPodAutoscalers(dynamic, func(target workload.Reference) { all(v.WPAsOn(target)) })
	OnEither(v.Policies, func(policy *Policy) { changed(policy.Autoscaler) })
	OnEither(v.monitors, func(m *monitor) { changed(autoscaler.KindWPA.Ref(m)) })
	OnEither(v.freezes, func(*freezeState) { all(v.WPAs.List("")) })
	return v
}

func indexKey(ref autoscaler.Ref) string { return ref.Namespace + "/" + ref.String() }

// OnEither calls handle for an object both as it was and as it is, since an
// edit can turn it from one target to another.
func OnEither[T interface {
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

// OnWPASpecChange registers a listener for WPAs that are created, edited or deleted.
func (v *View) OnWPASpecChange(listener func(autoscaler.Ref)) {
	v.WPAs.OnChange(func(before, after *WPA) {
		if before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation {
			listener(cmp.Or(after, before).Ref())
		}
	})
}

// WPAsOn returns the WPAs that name a target.
func (v *View) WPAsOn(target workload.Reference) []*WPA {
	return slices.DeleteFunc(v.WPAs.ByIndex(target.Namespace, byTarget, target.Key()), func(wpa *WPA) bool { return !wpa.Target().Same(target) })
}

// HPAsOn returns the HPAs that name a target.
func (v *View) HPAsOn(target workload.Reference) []*HPA {
	return slices.DeleteFunc(v.HPAs.ByIndex(target.Namespace, byTarget, target.Key()), func(hpa *HPA) bool { return !hpa.Target.Same(target) })
}

// PoliciesFor returns the policies that name an autoscaler. Only the first, the oldest, is in force.
func (v *View) PoliciesFor(ref autoscaler.Ref) []*Policy {
	policies := v.Policies.ByIndex(ref.Namespace, byAutoscaler, indexKey(ref))
	slices.SortFunc(policies, spec.ByPrecedence)
	return policies
}

// PolicyFor returns the policy in force for an autoscaler, or an empty one.
func (v *View) PolicyFor(ref autoscaler.Ref) *Policy {
	if policies := v.PoliciesFor(ref); len(policies) > 0 {
		return policies[0]
	}
	return &noPolicy
}

var noPolicy Policy
