// Package v1alpha1 holds the WatermarkPodAutoscaler of datadoghq.com/v1alpha1.
// The schema is Datadog's and must not change: Tidemark runs on the CRD that
// Datadog's controller installed, and can be rolled back to that controller.
//
// +kubebuilder:object:generate=true
// +groupName=datadoghq.com
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

//go:generate controller-gen object crd paths=. output:crd:dir=../../../../manifests/crds

// Kind is the kind of a WatermarkPodAutoscaler.
const Kind = "WatermarkPodAutoscaler"

var (
	// GroupVersion is the API group and version of these types.
	GroupVersion = schema.GroupVersion{Group: "datadoghq.com", Version: "v1alpha1"}
	// Resource is where WatermarkPodAutoscalers are served.
	Resource = GroupVersion.WithResource("watermarkpodautoscalers")
)
