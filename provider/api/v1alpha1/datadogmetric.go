package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AlwaysActiveAnnotation, when true, keeps a DatadogMetric fresh although no
// HPA or WPA refers to it.
const AlwaysActiveAnnotation = "external-metrics.datadoghq.com/always-active"

// DatadogMetric gives a Datadog query a name. Autoscalers read its value as the
// external metric datadogmetric@NAMESPACE:NAME.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="active",type=string,JSONPath=".status.conditions[?(@.type=='Active')].status"
// +kubebuilder:printcolumn:name="valid",type=string,JSONPath=".status.conditions[?(@.type=='Valid')].status"
// +kubebuilder:printcolumn:name="value",type=string,JSONPath=".status.currentValue"
// +kubebuilder:printcolumn:name="references",type=string,JSONPath=".status.autoscalerReferences"
// +kubebuilder:printcolumn:name="update time",type=date,JSONPath=".status.conditions[?(@.type=='Updated')].lastUpdateTime"
type DatadogMetric struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The query, and how old its points may be.
	Spec DatadogMetricSpec `json:"spec,omitempty"`
	// The latest value, who reads it, and why it is missing if it is.
	Status DatadogMetricStatus `json:"status,omitempty"`
}

// DatadogMetricSpec says what to ask Datadog.
type DatadogMetricSpec struct {
	// One Datadog query that returns one series. It is sent as written, after
	// %%tag_kube_cluster_name%% and allowed %%env_NAME%% variables are expanded.
	Query string `json:"query,omitempty"`
	// Set by the Cluster Agent on the objects that it generated. Tidemark ignores it.
	ExternalMetricName string `json:"externalMetricName,omitempty"`
	// The age of the oldest point to accept, such as 90s or 15m. Raise it for
	// metrics that reach Datadog late. Defaults to the server's --max-age.
	MaxAge metav1.Duration `json:"maxAge,omitempty"`
	// How far back to look, such as 30m. Defaults to maxAge, and is never less
	// than the server's --window.
	TimeWindow metav1.Duration `json:"timeWindow,omitempty"`
}

// DatadogMetricStatus is a recent copy of what the server holds in memory.
type DatadogMetricStatus struct {
	// Active, Valid, Updated and Error.
	// +listType=map
	// +listMapKey=type
	Conditions []Condition `json:"conditions,omitempty"`
	// The last good value as a decimal number, or 0 before there is one. It stays
	// after a failure, so read it together with the Valid condition.
	CurrentValue string `json:"currentValue"`
	// The autoscalers that read this metric, as in "hpa:shop/web, wpa:shop/jobs".
	AutoscalerReferences string `json:"autoscalerReferences,omitempty"`
}

// ConditionType names one condition of a DatadogMetric.
type ConditionType string

// The conditions, in the order in which a status lists them.
const (
	// ConditionActive is true while the query is kept fresh.
	ConditionActive ConditionType = "Active"
	// ConditionValid is true when the latest refresh gave a fresh point.
	ConditionValid ConditionType = "Valid"
	// ConditionUpdated is always true, and carries the time of the value's point.
	ConditionUpdated ConditionType = "Updated"
	// ConditionError is true when there is a failure to report.
	ConditionError ConditionType = "Error"
)

// Condition is one aspect of a DatadogMetric's state.
type Condition struct {
	// Active, Valid, Updated or Error.
	Type ConditionType `json:"type"`
	// True or False.
	Status metav1.ConditionStatus `json:"status"`
	// When status last changed.
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty,omitzero"`
	// When this was written. For Updated, the time of the value's point.
	LastUpdateTime metav1.Time `json:"lastUpdateTime,omitempty,omitzero"`
	// The kind of failure, if there is one.
	Reason string `json:"reason,omitempty"`
	// The cause of the failure, and its remedy.
	Message string `json:"message,omitempty"`
}

// DatadogMetricList is a list of DatadogMetrics.
//
// +kubebuilder:object:root=true
type DatadogMetricList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DatadogMetric `json:"items"`
}
