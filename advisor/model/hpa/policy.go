package hpa

import (
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// The defaults of two flags of kube-controller-manager, which no API shows.
const (
	DefaultTolerance  = 0.1
	DefaultDownWindow = 5 * time.Minute
)

// Policy is a valid HPA spec with its defaults applied.
type Policy struct {
	Min, Max int32
	Metrics  []Metric
	// HasBehavior is false without spec.behavior. The controller then follows
	// older rules, which have no Rates.
	HasBehavior bool
	Up, Down    Rules
}

// Rules are how replicas may move in one direction.
type Rules struct {
	Tolerance float64       // fraction of the target
	Window    time.Duration // of stabilization
	Select    autoscalingv2.ScalingPolicySelect
	Rates     []autoscalingv2.HPAScalingPolicy
}

// Metric is one input with its target.
type Metric struct {
	Type autoscalingv2.MetricSourceType
	// Name is the metric's or the resource's.
	Name     string
	Selector *metav1.LabelSelector
	// Of is a ContainerResource metric's container, or an Object metric's Kind/name.
	Of string

	TargetType autoscalingv2.MetricTargetType
	// WrittenType is set where the spec states another type than that of the field that it fills.
	WrittenType autoscalingv2.MetricTargetType
	// Target is in thousandths, of a percent for Utilization.
	Target int64
	// Suffix is the one that the spec writes the target with.
	Suffix figure.Suffix
}

// Label tells the metric from others of its name.
func (m Metric) Label() string {
	if m.Of == "" {
		return m.Name
	}
	return m.Name + " of " + m.Of
}

// PerPod reports whether each pod has a value of its own, which the controller averages.
func (m *Metric) PerPod() bool {
	return m.Type != autoscalingv2.ExternalMetricSourceType && m.Type != autoscalingv2.ObjectMetricSourceType
}

// Allows reports whether the metric's source takes a type of target.
func (m Metric) Allows(target autoscalingv2.MetricTargetType) bool {
	isResource := m.PerPod() && m.Type != autoscalingv2.PodsMetricSourceType
	return target == autoscalingv2.AverageValueMetricType || target == autoscalingv2.ValueMetricType && !m.PerPod() || target == autoscalingv2.UtilizationMetricType && isResource
}

// maxMilli is under MaxInt64 and exact as a float64.
const maxMilli = 9e18

// Milli is a quantity in the controller's unit: thousandths, rounded up.
func Milli(quantity resource.Quantity) int64 {
	switch approximate := 1000 * quantity.AsApproximateFloat64(); {
	case quantity.IsZero():
		return 0
	case math.Abs(approximate) >= maxMilli:
		return int64(math.Copysign(maxMilli, approximate))
	}
	return quantity.MilliValue()
}

// milliOf does the same for a value that reaches the controller as its shortest
// decimal. Rounding up the product would make 4.03 into 4031.
func milliOf(value float64) float64 {
	milli := math.RoundToEven(1000 * math.Abs(value))
	if milli/1000 < math.Abs(value) {
		milli++
	}
	if milli > maxMilli {
		milli = maxMilli
	}
	return math.Copysign(milli, value)
}
