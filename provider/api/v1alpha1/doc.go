// Package v1alpha1 holds the DatadogMetric of datadoghq.com/v1alpha1. The
// schema is Datadog's and must not change: Tidemark runs on the CRD that
// Datadog's chart installed, and can be rolled back to the Cluster Agent.
//
// +kubebuilder:object:generate=true
// +groupName=datadoghq.com
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

//go:generate controller-gen object crd paths=. output:crd:dir=../../../manifests/crds

// Kind is the kind of a DatadogMetric.
const Kind = "DatadogMetric"

var (
	// GroupVersion is the API group and version of these types.
	GroupVersion = schema.GroupVersion{Group: "datadoghq.com", Version: "v1alpha1"}
	// Resource is where DatadogMetrics are served.
	Resource = GroupVersion.WithResource("datadogmetrics")
)
