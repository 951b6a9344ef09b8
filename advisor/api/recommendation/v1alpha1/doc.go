// Package v1alpha1 holds the Recommendation of advisor.tidemark.dev/v1alpha1.
// Tidemark serves it from memory, so it has no CRD.
//
// +kubebuilder:object:generate=true
// +groupName=advisor.tidemark.dev
// +k8s:openapi-gen=true
// +k8s:openapi-model-package=dev.tidemark.advisor.v1alpha1
package v1alpha1

// The OpenAPI definitions go to the server, so that clients of these types do not link them.
//go:generate controller-gen object paths=.
//go:generate openapi-gen --output-dir ../../../../apiserver/internal/openapi --output-pkg github.com/tidemark-autoscaler/tidemark/apiserver/internal/openapi --output-file zz_generated.openapi.go --output-model-name-file zz_generated.model_name.go .
