package placement

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// maxAmount caps every amount, so that a request of 8Ei cannot wrap around and make room.
const maxAmount = math.MaxInt64 / 2

// Resources are amounts in the scheduler's units: millicores, and whole units of all else.
// There are seldom more than five, which a slice holds in a fifth of a map's memory.
type Resources []amount

type amount struct {
	name  corev1.ResourceName
	value int64
}

// resourcesOf leaves out zeroes: a pod that asks for none of a resource fits a node that is short of it.
func resourcesOf(list corev1.ResourceList) Resources {
	resources := make(Resources, 0, len(list))
	for name, quantity := range list {
		if value := valueOf(name, quantity); value > 0 {
			resources = append(resources, amount{internName(name), value})
		}
	}
	slices.SortFunc(resources, func(a, b amount) int { return cmp.Compare(a.name, b.name) })
	return resources
}

var commonNames = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourcePods}

// internName gives equal names one address, so that comparing them need not fetch each pod's own copy.
func internName(name corev1.ResourceName) corev1.ResourceName {
	if i := slices.Index(commonNames, name); i >= 0 {
		return commonNames[i]
	}
	return name
}

func valueOf(name corev1.ResourceName, quantity resource.Quantity) int64 {
	switch {
	case name == corev1.ResourceCPU && quantity.AsApproximateFloat64() < maxAmount/1000:
		return quantity.MilliValue()
	case name != corev1.ResourceCPU && quantity.AsApproximateFloat64() < maxAmount:
		return quantity.Value()
	}
	return maxAmount
}

// Of returns the amount of one resource, or 0.
func (r Resources) Of(name corev1.ResourceName) int64 {
	for _, held := range r {
		if held.name == name {
			return held.value
		}
	}
	return 0
}

// add changes r in place where it can, like append.
func (r Resources) add(other Resources, times int32) Resources {
	for _, added := range other {
		i := slices.IndexFunc(r, func(held amount) bool { return held.name == added.name })
		if i < 0 {
			i, r = len(r), append(r, amount{name: added.name})
		}
		r[i].value = accumulate(r[i].value, added.value, times)
	}
	return r
}

func accumulate(sum, value int64, times int32) int64 {
	if float64(sum)+float64(value)*float64(times) >= maxAmount {
		return maxAmount
	}
	return sum + value*int64(times)
}

// copies returns how many times r fits in what is left, and the resource that runs out first.
func (r Resources) copies(allocatable, requested Resources) (count int64, scarcest corev1.ResourceName) {
	count = math.MaxInt32
	for _, needed := range r {
		if fit := max(allocatable.Of(needed.name)-requested.Of(needed.name), 0) / needed.value; fit < count {
			count, scarcest = fit, needed.name
		}
	}
	return count, scarcest
}
