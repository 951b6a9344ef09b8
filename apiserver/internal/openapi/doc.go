// Package openapi holds the generated definitions of every type that the server
// sends. Those that custom-metrics-apiserver ships cannot describe a watch, as
// they lack RawExtension.
package openapi

// The report is dropped because Kubernetes' own types break its API rules.
//go:generate openapi-gen --output-dir . --output-pkg github.com/tidemark-autoscaler/tidemark/apiserver/internal/openapi --output-file zz_generated.openapi.go --output-model-name-file zz_generated.model_name.go --report-filename /dev/null --readonly-pkg k8s.io/apimachinery/pkg/api/resource,k8s.io/apimachinery/pkg/apis/meta/v1,k8s.io/apimachinery/pkg/runtime,k8s.io/apimachinery/pkg/version,k8s.io/metrics/pkg/apis/external_metrics/v1beta1 k8s.io/apimachinery/pkg/api/resource k8s.io/apimachinery/pkg/apis/meta/v1 k8s.io/apimachinery/pkg/runtime k8s.io/apimachinery/pkg/version k8s.io/metrics/pkg/apis/external_metrics/v1beta1 ../../../advisor/api/recommendation/v1alpha1
