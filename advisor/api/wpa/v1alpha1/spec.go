package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WatermarkPodAutoscaler scales a workload to keep its metrics between a low
// and a high watermark.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=wpa
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="scaling active",type=string,JSONPath=`.status.conditions[?(@.type=="ScalingActive")].status`
// +kubebuilder:printcolumn:name="condition",type=string,JSONPath=`.status.lastConditionType`
// +kubebuilder:printcolumn:name="condition state",type=string,JSONPath=`.status.lastConditionState`
// +kubebuilder:printcolumn:name="value",type=string,JSONPath=`.status.currentMetrics[*].external.currentValue..`
// +kubebuilder:printcolumn:name="high watermark",type=string,JSONPath=`.spec..highWatermark`
// +kubebuilder:printcolumn:name="low watermark",type=string,JSONPath=`.spec..lowWatermark`
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="min replicas",type=integer,JSONPath=`.spec.minReplicas`
// +kubebuilder:printcolumn:name="max replicas",type=integer,JSONPath=`.spec.maxReplicas`
// +kubebuilder:printcolumn:name="dry-run",type=string,JSONPath=`.status.conditions[?(@.type=="DryRun")].status`
// +kubebuilder:printcolumn:name="last scale",type=date,JSONPath=`.status.lastScaleTime`
// +kubebuilder:printcolumn:name="scale count",type=integer,JSONPath=`.status.scalingEventsCount`,priority=1
type WatermarkPodAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What to scale, on which metrics, and how fast.
	Spec Spec `json:"spec,omitempty"`
	// The latest decision.
	Status Status `json:"status,omitzero,omitempty"`
}

// WatermarkPodAutoscalerList is a list of WatermarkPodAutoscalers.
// +kubebuilder:object:root=true
type WatermarkPodAutoscalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WatermarkPodAutoscaler `json:"items"`
}

// Spec says what to scale, on which metrics, and how fast. Defaults are applied
// in memory and never stored.
type Spec struct {
	// The workload to scale: any kind with a scale subresource, in this namespace.
	ScaleTargetRef CrossVersionObjectReference `json:"scaleTargetRef"`
	// The fewest replicas. Defaults to 1.
	// +kubebuilder:validation:Minimum=1
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// The most replicas. It must be set, and at least minReplicas.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas,omitempty"`

	// The metrics to scale on. The one that asks for the most replicas wins.
	// +listType=atomic
	Metrics []MetricSpec `json:"metrics,omitempty"`
	// An HTTP service that proposes the replica count, in place of metrics.
	Recommender *RecommenderSpec `json:"recommender,omitempty"`

	// "absolute" (the default) compares a metric's value with the watermarks as
	// it is. "average" first divides it by the ready pods.
	Algorithm string `json:"algorithm,omitempty"`
	// How far past a watermark a value must be, as a fraction from 0 to 1.
	// Quote it, as in "0.05": a bare decimal is refused. Defaults to "0.1".
	Tolerance *resource.Quantity `json:"tolerance,omitempty"`
	// Believe an External metric or a recommender that says exactly 0. Otherwise
	// a zero is taken for a fault, and holds the current count.
	TolerateZero bool `json:"tolerateZero,omitempty"`
	// Keep moving inside the band, one modulo at a time: "highwatermark" sheds
	// replicas and "lowwatermark" adds them. By default nothing moves there.
	ConvergeTowardsWatermark string `json:"convergeTowardsWatermark,omitempty"`
	// Round proposals up to a multiple of this. Defaults to 1.
	// +kubebuilder:validation:Minimum=1
	ReplicaScalingAbsoluteModulo int32 `json:"replicaScalingAbsoluteModulo,omitempty"`

	// The most that one scale may add, in percent of the current count, and at
	// least one replica. 0 forbids scaling up. Defaults to 50.
	ScaleUpLimitFactor *resource.Quantity `json:"scaleUpLimitFactor,omitempty"`
	// The most that one scale may remove, in percent (under 100) of the current
	// count, and at least one replica. 0 forbids scaling down. Defaults to 20.
	ScaleDownLimitFactor *resource.Quantity `json:"scaleDownLimitFactor,omitempty"`
	// Seconds after any scale during which there is no scale up. Defaults to 60.
	// +kubebuilder:validation:Minimum=1
	UpscaleForbiddenWindowSeconds int32 `json:"upscaleForbiddenWindowSeconds,omitempty"`
	// Seconds after any scale during which there is no scale down. Defaults to 300.
	// +kubebuilder:validation:Minimum=1
	DownscaleForbiddenWindowSeconds int32 `json:"downscaleForbiddenWindowSeconds,omitempty"`
	// Seconds that a metric must stay above its band before a scale up.
	// +kubebuilder:validation:Minimum=0
	UpscaleDelayAboveWatermarkSeconds int32 `json:"upscaleDelayAboveWatermarkSeconds,omitempty"`
	// Seconds that a metric must stay below its band before a scale down.
	// +kubebuilder:validation:Minimum=0
	DownscaleDelayBelowWatermarkSeconds int32 `json:"downscaleDelayBelowWatermarkSeconds,omitempty"`

	// Seconds for which a Pending pod counts as ready, and a new pod's CPU is ignored.
	// +kubebuilder:validation:Minimum=1
	ReadinessDelaySeconds int32 `json:"readinessDelaySeconds,omitempty"`
	// Metrics are not used while less than this percentage of the pods is ready.
	// +kubebuilder:validation:Maximum=100
	MinAvailableReplicaPercentage int32 `json:"minAvailableReplicaPercentage,omitempty"`
	// Decide and report, but leave the target alone.
	DryRun bool `json:"dryRun,omitempty"`
}

// CrossVersionObjectReference names an object in the same namespace.
type CrossVersionObjectReference struct {
	// The object's API group and version, such as apps/v1.
	APIVersion string `json:"apiVersion,omitempty"`
	// The object's kind, such as Deployment.
	Kind string `json:"kind"`
	// The object's name.
	Name string `json:"name"`
}

// MetricSourceType says where a metric comes from.
type MetricSourceType string

// The sources that a WatermarkPodAutoscaler supports.
const (
	ExternalMetricSourceType MetricSourceType = "External"
	ResourceMetricSourceType MetricSourceType = "Resource"
)

// MetricSpec is one metric with its watermarks.
type MetricSpec struct {
	// External or Resource, naming the field that is set.
	Type MetricSourceType `json:"type"`
	// A metric from Datadog.
	External *ExternalMetricSource `json:"external,omitempty"`
	// CPU or memory from metrics.k8s.io, summed over the target's pods.
	Resource *ResourceMetricSource `json:"resource,omitempty"`
}

// Watermarks are the edges of the band. One alone serves as both.
type Watermarks struct {
	// Above this, add replicas.
	HighWatermark *resource.Quantity `json:"highWatermark,omitempty"`
	// Below this, remove replicas.
	LowWatermark *resource.Quantity `json:"lowWatermark,omitempty"`
}

// ExternalMetricSource is a metric from Datadog.
type ExternalMetricSource struct {
	// A Datadog metric name, or datadogmetric@[namespace:]name.
	MetricName string `json:"metricName"`
	// Tags that filter a plain metric name. Without any, it spans the organisation.
	MetricSelector *metav1.LabelSelector `json:"metricSelector,omitempty"`
	Watermarks     `json:",inline"`
}

// ResourceMetricSource is CPU or memory. Its watermarks are in cores or bytes,
// never in percent.
type ResourceMetricSource struct {
	// cpu or memory.
	Name corev1.ResourceName `json:"name"`
	// Counts only those of the target's pods that have these labels.
	MetricSelector *metav1.LabelSelector `json:"metricSelector,omitempty"`
	Watermarks     `json:",inline"`
}

// RecommenderSpec is an HTTP service that proposes the replica count.
type RecommenderSpec struct {
	// Where to send requests. Tidemark's operator must have allowed it.
	URL string `json:"url"`
	// How to verify the service, and to authenticate to it.
	TLSConfig *TLSConfig `json:"tlsConfig,omitempty"`
	// Passed to the service as they are.
	Settings map[string]string `json:"settings,omitempty"`
	// What the watermarks measure, in the service's own terms.
	TargetType string `json:"targetType,omitempty"`
	Watermarks `json:",inline"`
}

// TLSConfig names files in Tidemark's pod, in folders that its operator has allowed.
type TLSConfig struct {
	// The certificate authorities to trust.
	CAFile string `json:"caFile,omitempty"`
	// The client certificate.
	CertFile string `json:"certFile,omitempty"`
	// The client certificate's private key.
	KeyFile string `json:"keyFile,omitempty"`
	// The name to expect in the service's certificate, if not the URL's host.
	ServerName string `json:"serverName,omitempty"`
	// Accept any certificate from the service.
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
	// The oldest protocol version to use, from TLS10 to TLS13.
	// +kubebuilder:validation:Pattern=`^TLS1[0-3]$`
	MinVersion string `json:"minVersion,omitempty"`
	// The newest protocol version to use, from TLS10 to TLS13.
	// +kubebuilder:validation:Pattern=`^TLS1[0-3]$`
	MaxVersion string `json:"maxVersion,omitempty"`
}
