package apiserver

import (
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	metricsserver "sigs.k8s.io/custom-metrics-apiserver/pkg/apiserver"

	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/openapi"
	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/recommendations"
)

// describeAPIs turns on OpenAPI v2 and v3 for both groups.
func describeAPIs(config *genericapiserver.Config) {
	// The namer ties a definition to its kind, which is how kubectl explain finds it.
	namer := openapinamer.NewDefinitionNamer(metricsserver.Scheme, recommendations.Scheme)
	config.OpenAPIConfig = genericapiserver.DefaultOpenAPIConfig(openapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIConfig.Info.Title = name
	config.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(openapi.GetOpenAPIDefinitions, namer)
	config.OpenAPIV3Config.Info.Title = name
}
