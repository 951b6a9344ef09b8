package placement

import corev1 "k8s.io/api/core/v1"

// LimitRange records which requests and limits a Kubernetes LimitRange fills in. Their amounts show in the pods that exist.
type LimitRange struct {
	Name  string
	fills trait
}

// NewLimitRange takes a stored LimitRange, in which the API server has completed its defaults.
func NewLimitRange(from *corev1.LimitRange) *LimitRange {
	limitRange := &LimitRange{Name: from.Name}
	for _, item := range from.Spec.Limits {
		for name := range item.DefaultRequest {
			limitRange.fills |= omissions[name][false]
		}
		for name := range item.Default {
			limitRange.fills |= omissions[name][true]
		}
	}
	return limitRange
}

// unfilled is what a pod would still omit after its namespace's LimitRanges, which may be newer than any pod.
func (c *Cluster) unfilled(shape *Shape) trait {
	omitted := shape.traits
	for _, limitRange := range c.LimitRanges[shape.Namespace] {
		omitted &^= limitRange.fills
	}
	return omitted
}
