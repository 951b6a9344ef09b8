// Package metricname tells what an External metric's name and selector refer
// to, so that the server and the plugin agree on it.
package metricname

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// ReferencePrefix starts a name that stands for a DatadogMetric.
	ReferencePrefix = "datadogmetric@"
	// PolicyPrefix starts a name that stands for the count that a ScalingPolicy wants.
	PolicyPrefix = "scalingpolicy@"
	// KEDALabel is on every HPA that KEDA makes, and in the selector of each of its External metrics.
	KEDALabel = "scaledobject.keda.sh/name"
)

// IsReference reports whether a name is meant for a DatadogMetric.
func IsReference(name string) bool {
	return len(name) >= len(ReferencePrefix) && strings.EqualFold(name[:len(ReferencePrefix)], ReferencePrefix)
}

// ParseReference returns the DatadogMetric that a name stands for, given that
// IsReference holds. namespace is the autoscaler's.
func ParseReference(namespace, name string) (types.NamespacedName, error) {
	target := types.NamespacedName{Namespace: namespace, Name: strings.ToLower(name[len(ReferencePrefix):])}
	if before, after, qualified := strings.Cut(target.Name, ":"); qualified {
		target = types.NamespacedName{Namespace: before, Name: after}
	}
	if len(content.IsDNS1123Subdomain(target.Name)) > 0 || len(content.IsDNS1123Label(target.Namespace)) > 0 {
		return target, fmt.Errorf("%.350q does not follow DatadogMetric format; write datadogmetric@NAMESPACE:NAME or datadogmetric@NAME", name)
	}
	return target, nil
}

// Policy returns the ScalingPolicy that a name stands for, which is in the reader's own namespace.
func Policy(name string) (policy string, isPolicy bool) {
	if len(name) < len(PolicyPrefix) || !strings.EqualFold(name[:len(PolicyPrefix)], PolicyPrefix) {
		return "", false
	}
	return strings.ToLower(name[len(PolicyPrefix):]), true
}

// IsPolicy reports whether a name is meant for a ScalingPolicy.
func IsPolicy(name string) bool {
	_, isPolicy := Policy(name)
	return isPolicy
}

// IsKEDAs reports whether a selector is that of a metric which KEDA serves.
func IsKEDAs(selector *metav1.LabelSelector) bool { return HasKey(selector, KEDALabel) }

// HasKey reports whether a selector, which may be nil, says anything of a label.
func HasKey(selector *metav1.LabelSelector, key string) bool {
	if selector == nil {
		return false
	}
	_, labelled := selector.MatchLabels[key]
	return labelled || slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
}
