package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HistoryKind is the kind of a MetricHistory.
const HistoryKind = "MetricHistory"

// HistoryResource is where a MetricHistory is created.
var HistoryResource = GroupVersion.WithResource("metrichistories")

// MetricHistory asks Datadog for the past of an autoscaler's External metrics, or
// of workloads' CPU, memory and replicas, minute by minute. It can only be created,
// and nothing is stored: the reply has the answer. The caller must also be allowed
// to get the autoscaler, and for a workload either that or an autoscaler of it.
// +kubebuilder:object:root=true
type MetricHistory struct {
	metav1.TypeMeta `json:",inline"`
	// Standard object metadata. Only the namespace is used.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What to fetch.
	Spec MetricHistorySpec `json:"spec"`
	// The answer, filled in by the server.
	// +optional
	Status MetricHistoryStatus `json:"status,omitzero"`
}

// MetricHistorySpec has a span of at most 31 days, and one of autoscaler, workloads, allWorkloads and queries.
type MetricHistorySpec struct {
	// The name of a WPA, or hpa:NAME for an HPA.
	// +optional
	Autoscaler string `json:"autoscaler,omitempty"`
	// Up to 1,000 workloads. If the caller may not have one of them, the request is refused.
	// +optional
	// +listType=atomic
	Workloads []WorkloadReference `json:"workloads,omitempty"`
	// Asks for each workload of the namespace that the caller may have, and whose
	// replicas Datadog had in the span, even if it has since been deleted.
	// +optional
	AllWorkloads bool `json:"allWorkloads,omitempty"`
	// Up to 100 queries, written as in a DatadogMetric. The caller must be allowed to create DatadogMetrics in this namespace.
	// +optional
	// +listType=atomic
	Queries []string `json:"queries,omitempty"`
	// The kube_cluster_name of the workloads, by default this cluster's. A name covers every cluster that has had it.
	// If Tidemark has a --cluster-name, this must be the same.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`
	// What to fetch of each workload, or of the autoscaler's target. Defaults to cpu, cpuRequests,
	// memory, memoryRequests, replicas and readyReplicas, but with autoscaler to none. There are
	// also cpuPeriods and cpuThrottledPeriods. An HPA has only minReplicas, maxReplicas and target.
	// +optional
	// +listType=set
	Measures []Measure `json:"measures,omitempty"`
	// The start of the span, rounded down to a minute.
	From metav1.Time `json:"from"`
	// The end of the span, which is left out, rounded down to a minute. Defaults to now.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// One more metric, that holds the target's replica count. The caller must be
	// allowed to list it in external.metrics.k8s.io, in this namespace.
	// +optional
	ReplicasMetric *MetricIdentifier `json:"replicasMetric,omitempty"`
}

// Measure is something that Datadog's Agent reports of every workload.
type Measure string

// CPU is in cores and memory in bytes, each summed over all containers of all pods.
const (
	MeasureCPU            Measure = "cpu"
	MeasureCPURequests    Measure = "cpuRequests"
	MeasureMemory         Measure = "memory"
	MeasureMemoryRequests Measure = "memoryRequests"
	MeasureReplicas       Measure = "replicas"
	MeasureReadyReplicas  Measure = "readyReplicas"

	MeasureCPUPeriods          Measure = "cpuPeriods"
	MeasureCPUThrottledPeriods Measure = "cpuThrottledPeriods"

	MeasureMinReplicas Measure = "minReplicas"
	MeasureMaxReplicas Measure = "maxReplicas"
	MeasureTarget      Measure = "target"
)

// WorkloadReference names a Deployment, a StatefulSet or an HPA.
type WorkloadReference struct {
	// Defaults to the MetricHistory's. In another, the caller must be allowed to create metrichistories too.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Deployment, StatefulSet or HorizontalPodAutoscaler.
	Kind string `json:"kind"`
	// The workload's name.
	Name string `json:"name"`
	// The only container whose CPU and memory count. Defaults to all.
	// +optional
	Container string `json:"container,omitempty"`
}

// MetricIdentifier names an external metric as an HPA does.
type MetricIdentifier struct {
	// A Datadog metric name, or datadogmetric@NAME.
	Name string `json:"name"`
	// Filters a Datadog metric by tag.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// MetricHistoryStatus is as much of the span as quota, time and a limit of 600,000 values allowed.
type MetricHistoryStatus struct {
	// Where the answer ends. If that is before spec.until, ask again from here.
	Until metav1.Time `json:"until"`
	// One series for each External metric, in the autoscaler's order, or for each of spec.queries.
	// +optional
	// +listType=atomic
	Metrics []MetricSeries `json:"metrics,omitempty"`
	// The series of spec.replicasMetric.
	// +optional
	Replicas *MetricSeries `json:"replicas,omitempty"`
	// The autoscaler's target, spec.workloads in their order, or all workloads by kind and name.
	// +optional
	// +listType=atomic
	Workloads []WorkloadHistory `json:"workloads,omitempty"`
	// The kube_cluster_name under which Datadog has the workloads, if Tidemark has no --cluster-name.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`
}

// WorkloadHistory is one workload's past.
type WorkloadHistory struct {
	WorkloadReference `json:",inline"`
	// One series for each of spec.measures, in their order. CPU is in cores and
	// memory in bytes, each summed over all containers of all pods.
	// +listType=atomic
	Measures []MetricSeries `json:"measures"`
}

// MetricSeries is one metric's past, in the units of its live value.
type MetricSeries struct {
	// The name of the metric, or of the measure.
	Name string `json:"name"`
	// The Datadog query, with its variables unexpanded.
	// +optional
	Query string `json:"query,omitempty"`
	// The stretches that have values, oldest first. A minute in none of them is
	// unknown, which is not zero.
	// +optional
	// +listType=atomic
	Segments []Segment `json:"segments,omitempty"`
	// How long each value stands for, if that is over a minute: the query's rollup,
	// or its source, has nothing finer.
	// +optional
	StepSeconds int32 `json:"stepSeconds,omitempty"`
	// Why this metric could not be fetched, in CamelCase, such as SeveralSeries.
	// +optional
	Reason string `json:"reason,omitempty"`
	// The same in words, with the remedy.
	// +optional
	Message string `json:"message,omitempty"`
}

// Segment is a run of minutes without a gap.
type Segment struct {
	// The first minute.
	Start metav1.Time `json:"start"`
	// One value for each minute: the mean of finer points, or a coarser one repeated.
	// +listType=atomic
	Values []float64 `json:"values"`
}
