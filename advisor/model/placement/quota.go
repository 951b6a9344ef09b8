package placement

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Quota is what a ResourceQuota allows pods.
type Quota struct {
	Name   string
	scopes []corev1.ScopedResourceSelectorRequirement
	items  []quotaItem
}

type quotaItem struct {
	// name is as the quota has it, such as limits.cpu, and resource as a pod does.
	name, resource corev1.ResourceName
	ofLimits       bool
	hard, used     int64
}

// NewQuota reads the hard limits from the status, as admission does.
func NewQuota(from *corev1.ResourceQuota) *Quota {
	quota := &Quota{Name: from.Name}
	for _, scope := range from.Spec.Scopes {
		quota.scopes = append(quota.scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if from.Spec.ScopeSelector != nil {
		quota.scopes = append(quota.scopes, from.Spec.ScopeSelector.MatchExpressions...)
	}
	for name, hard := range from.Status.Hard {
		if resource, ofLimits := chargedAs(string(name)); resource != "" {
			quota.items = append(quota.items, quotaItem{name, resource, ofLimits, valueOf(resource, hard), valueOf(resource, from.Status.Used[name])})
		}
	}
	slices.SortFunc(quota.items, func(a, b quotaItem) int { return cmp.Compare(a.name, b.name) })
	return quota
}

// chargedAs returns the resource of a pod that a quota's item counts, if any.
func chargedAs(name string) (resource corev1.ResourceName, ofLimits bool) {
	switch name {
	case "pods", "count/pods":
		return corev1.ResourcePods, false
	case "cpu", "memory", "ephemeral-storage":
		return corev1.ResourceName(name), false
	case "limits.cpu", "limits.memory", "limits.ephemeral-storage":
		return corev1.ResourceName(strings.TrimPrefix(name, "limits.")), true
	}
	if strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) || strings.HasPrefix(name, corev1.DefaultResourceRequestsPrefix) {
		return corev1.ResourceName(strings.TrimPrefix(name, corev1.DefaultResourceRequestsPrefix)), false
	}
	return "", false
}

func (i *quotaItem) charge(shape *Shape) int64 {
	if i.ofLimits {
		return shape.limits.Of(i.resource)
	}
	return shape.requests.Of(i.resource)
}

// omissions are the traits for which admission refuses a pod, by resource and by whether limits are counted.
var omissions = map[corev1.ResourceName]map[bool]trait{
	corev1.ResourceCPU:    {false: omitsCPURequest, true: omitsCPULimit},
	corev1.ResourceMemory: {false: omitsMemoryRequest, true: omitsMemoryLimit},
}

// refusal returns the item for which the quota would refuse a pod with these omissions, if any.
func (q *Quota) refusal(shape *Shape, omitted trait) corev1.ResourceName {
	for _, item := range q.items {
		if omitted&omissions[item.resource][item.ofLimits] != 0 && q.covers(shape) {
			return item.name
		}
	}
	return ""
}

func (q *Quota) covers(shape *Shape) bool {
	return !slices.ContainsFunc(q.scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(shape, scope) })
}

func inScope(shape *Shape, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return shape.is(hasDeadline) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return shape.is(bestEffort) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return shape.is(crossesNamespaces)
	case corev1.ResourceQuotaScopePriorityClass:
		named := shape.priorityClass != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, shape.priorityClass))
		return named == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	default:
		return false
	}
}

// allowance is how many more pods quotas let be created, and the item that allows fewest.
type allowance struct {
	pods  int64
	quota string
	item  corev1.ResourceName
	// refused is true where the pod does not state what the item counts.
	refused bool
}

// allowanceFor takes the namespace's pods too, because a quota's watch may lag theirs.
func (c *Cluster) allowanceFor(shape *Shape, existing []Group) allowance {
	least := allowance{pods: math.MaxInt32}
	for _, quota := range c.Quotas[shape.Namespace] {
		if item := quota.refusal(shape, c.unfilled(shape)); item != "" {
			return allowance{quota: quota.Name, item: item, refused: true}
		}
		if !quota.covers(shape) {
			continue
		}
		covered := slices.DeleteFunc(slices.Clone(existing), func(group Group) bool { return !quota.covers(group.Shape) })
		for _, item := range quota.items {
			charge, seen := item.charge(shape), int64(0)
			if charge == 0 {
				continue
			}
			for _, group := range covered {
				seen = accumulate(seen, item.charge(group.Shape), group.Count)
			}
			if pods := max(item.hard-max(item.used, seen), 0) / charge; pods < least.pods {
				least = allowance{pods: pods, quota: quota.Name, item: item.name}
			}
		}
	}
	return least
}

func (e *trimmedSpec) markForQuotas(pod *corev1.Pod) {
	sizes := func(r *corev1.ResourceRequirements) bool {
		return r != nil && r.Requests.Cpu().Sign()+r.Requests.Memory().Sign()+r.Limits.Cpu().Sign()+r.Limits.Memory().Sign() > 0
	}
	sized, podLevel := sizes(pod.Spec.Resources), resourcehelper.IsPodLevelResourcesSet(pod)
	for container := range containers(&pod.Spec) {
		sized = sized || sizes(&container.Resources)
		for name, traits := range omissions {
			_, requested := container.Resources.Requests[name]
			_, limited := container.Resources.Limits[name]
			e.mark(traits[false], !requested && !podLevel)
			e.mark(traits[true], !limited && !podLevel)
		}
	}
	e.mark(bestEffort, !sized)
	e.mark(hasDeadline, pod.Spec.ActiveDeadlineSeconds != nil)
	e.mark(crossesNamespaces, slices.ContainsFunc(allTerms(pod.Spec.Affinity), func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	}))
}

// allTerms includes those that are only preferred.
func allTerms(all *corev1.Affinity) []corev1.PodAffinityTerm {
	var preferred []corev1.WeightedPodAffinityTerm
	if all != nil && all.PodAffinity != nil {
		preferred = append(preferred, all.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if all != nil && all.PodAntiAffinity != nil {
		preferred = append(preferred, all.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	terms := slices.Concat(requiredTerms(all))
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return terms
}
