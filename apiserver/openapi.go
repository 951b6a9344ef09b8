package apiserver

import (
	"maps"

	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/common"
	metricsserver "sigs.k8s.io/custom-metrics-apiserver/pkg/apiserver"
	coreopenapi "sigs.k8s.io/custom-metrics-apiserver/pkg/generated/openapi/core"
	metricsopenapi "sigs.k8s.io/custom-metrics-apiserver/pkg/generated/openapi/externalmetrics"

	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/openapi"
	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/recommendations"
)

// describeAPIs turns on OpenAPI v2 and v3 for both groups.
func describeAPIs(config *genericapiserver.Config) {
	// The namer ties a definition to its kind, which is how kubectl explain finds it.
	namer := openapinamer.NewDefinitionNamer(metricsserver.Scheme, recommendations.Scheme)
	config.OpenAPIConfig = genericapiserver.DefaultOpenAPIConfig(definitions, namer)
	config.OpenAPIConfig.Info.Title = name
	config.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(definitions, namer)
	config.OpenAPIV3Config.Info.Title = name
}

func definitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	all := coreopenapi.GetOpenAPIDefinitions(ref)
	maps.Copy(all, metricsopenapi.GetOpenAPIDefinitions(ref))
	maps.Copy(all, openapi.Definitions(ref))
	return all
}
