// Package v1alpha1 holds the Recommendation of advisor.tidemark.dev/v1alpha1.
// Tidemark serves it from memory, so it has no CRD. The model names here are
// generated with the server's OpenAPI definitions, in apiserver/internal/openapi.
//
// +kubebuilder:object:generate=true
// +groupName=advisor.tidemark.dev
// +k8s:openapi-gen=true
// +k8s:openapi-model-package=dev.tidemark.advisor.v1alpha1
package v1alpha1

//go:generate controller-gen object paths=.
