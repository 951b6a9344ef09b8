package main

import (
	"context"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/advisor"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// servedMetrics are ready once the provider is. Until the advisor has read the
// HPAs, it answers as it does to a caller that it does not know.
type servedMetrics struct {
	*provider.Provider
	advisor *advisor.Advisor
}

func (s servedMetrics) Get(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	return s.advisor.Serve(ctx, metric)
}

func (s servedMetrics) ExternalMetrics(namespace, autoscaler string) ([]provider.Metric, error) {
	if !s.advisor.HasSynced() {
		return nil, errStarting()
	}
	return s.advisor.ExternalMetrics(namespace, autoscaler)
}

func (s servedMetrics) Targets(namespace string) (map[string]autoscalingv2.CrossVersionObjectReference, error) {
	if !s.advisor.HasSynced() {
		return nil, errStarting()
	}
	return s.advisor.Targets(namespace), nil
}

func errStarting() error {
	return apierrors.NewServiceUnavailable("Tidemark is starting, and has not yet read the cluster's autoscalers")
}
