package placement

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// podFrom applies the defaults that the API server gives to pods, but not to templates.
func podFrom(namespace string, from *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: from.Labels}, Spec: *from.Spec.DeepCopy()}
	for container := range containers(&pod.Spec) {
		container.Resources.Requests = withDefaults(container.Resources.Requests, container.Resources.Limits)
		for i := range container.Ports {
			if port := &container.Ports[i]; pod.Spec.HostNetwork {
				port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
			}
		}
	}
	if whole := pod.Spec.Resources; whole != nil && len(whole.Limits) > 0 {
		summed := resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
		for name := range summed {
			if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
				delete(summed, name) // huge pages follow the limit
			}
		}
		whole.Requests = withDefaults(withDefaults(whole.Requests, summed), whole.Limits)
	}
	affinity, antiAffinity := requiredTerms(pod.Spec.Affinity)
	for _, terms := range [][]corev1.PodAffinityTerm{affinity, antiAffinity} {
		for i := range terms {
			term := &terms[i]
			term.LabelSelector = narrowed(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
			term.LabelSelector = narrowed(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, pod.Labels)
		}
	}
	return pod
}

func withDefaults(list, defaults corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	for name, quantity := range defaults {
		if _, stated := list[name]; !stated {
			list[name] = quantity
		}
	}
	return list
}

// narrowed compares each of keys with the pod's own value, where it has one.
func narrowed(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator, own map[string]string) *metav1.LabelSelector {
	if selector == nil || len(keys) == 0 {
		return selector
	}
	selector = selector.DeepCopy()
	for _, key := range keys {
		if value, has := own[key]; has {
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
	return selector
}
