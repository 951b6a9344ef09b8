// Package v1alpha1 holds the custom resources of tidemark.dev/v1alpha1.
//
// +kubebuilder:object:generate=true
// +groupName=tidemark.dev
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

//go:generate controller-gen object crd paths=. output:crd:dir=../../../../manifests/crds

var (
	// GroupVersion is the API group and version of these types.
	GroupVersion = schema.GroupVersion{Group: "tidemark.dev", Version: "v1alpha1"}
	// ScalingPolicyResource is where ScalingPolicies are served.
	ScalingPolicyResource = GroupVersion.WithResource("scalingpolicies")
)
