package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PredictiveMode says whether a forecast moves replicas.
// +kubebuilder:validation:Enum=Advise;Apply
type PredictiveMode string

const (
	// PredictiveAdvise only shows the forecast.
	PredictiveAdvise PredictiveMode = "Advise"
	// PredictiveApply puts the forecast in force.
	PredictiveApply PredictiveMode = "Apply"
)

// Predictive chooses replicas from a forecast of demand. Demand is the autoscaler's first
// External metric that is a total, or else the workload's CPU in Datadog. Every field is optional.
type Predictive struct {
	// Advise only shows the forecast. Apply uses it in place of that metric's watermarks, or
	// asks an HPA for it; other metrics, bounds, limits, windows and pauses still hold.
	// +kubebuilder:default=Advise
	Mode PredictiveMode `json:"mode,omitempty"`
	// The demand that one replica can carry, in the metric's units, such as "100", or
	// in cores. By default it is measured.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^[0-9]{0,18}[.]?[0-9]{1,9}([numkMGTP]|[KMGTP]i)?$') && self.matches('[1-9]')",message="must be a quantity above 0, such as \"100\", \"0.5\" or \"2Mi\""
	CapacityPerReplica resource.Quantity `json:"capacityPerReplica,omitzero,omitempty"`
	// The share of minutes in which demand may exceed capacity, in percent, from
	// "0.1" to "25". Defaults to "1".
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 25 : self.matches('^[0-9]{0,6}[.]?[0-9]{1,6}m?$') && quantity(self).compareTo(quantity('0.1')) >= 0 && quantity(self).compareTo(quantity('25')) <= 0",message="must be a percentage from \"0.1\" to \"25\""
	OverloadBudgetPercent *resource.Quantity `json:"overloadBudgetPercent,omitempty"`
	// How long a new replica takes until it serves, such as 3m. By default it is measured.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?[hms])+$') && duration(self) >= duration('0s') && duration(self) <= duration('1h')",message="must be a duration from 0s to 1h, such as 3m"
	Startup metav1.Duration `json:"startup,omitzero,omitempty"`
}
