// Package externalmetrics answers requests to external.metrics.k8s.io.
package externalmetrics

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsapi "k8s.io/metrics/pkg/apis/external_metrics"
	adapter "sigs.k8s.io/custom-metrics-apiserver/pkg/provider"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Source supplies values. An error that has a Status method is answered with that status.
type Source interface {
	Get(context.Context, provider.Metric) (provider.Sample, error)
	HasSynced() bool
}

// Provider adapts a Source to the server library.
type Provider struct{ Source Source }

// GetExternalMetric returns exactly one item: an HPA adds up all that it is given.
func (p *Provider) GetExternalMetric(
	ctx context.Context, namespace string, selector labels.Selector, metric adapter.ExternalMetricInfo,
) (*metricsapi.ExternalMetricValueList, error) {
	value, err := p.read(ctx, namespace, metric.Metric, selector)
	if err != nil {
		return nil, asStatus(err)
	}
	return &metricsapi.ExternalMetricValueList{Items: []metricsapi.ExternalMetricValue{value}}, nil
}

func (p *Provider) read(ctx context.Context, namespace, name string, selector labels.Selector) (metricsapi.ExternalMetricValue, error) {
	var none metricsapi.ExternalMetricValue
	if !p.Source.HasSynced() {
		return none, apierrors.NewServiceUnavailable("Tidemark is starting, and has not yet read the cluster's DatadogMetrics")
	}
	tags, err := toLabelSelector(selector)
	if err != nil {
		return none, apierrors.NewBadRequest(err.Error())
	}
	sample, err := p.Source.Get(ctx, provider.Metric{Namespace: namespace, Name: name, Selector: tags})
	if err != nil {
		return none, err
	}
	value, err := figure.Shortest(sample.Value) // as the Cluster Agent serves it
	if err != nil {
		return none, fmt.Errorf("the value %v is not a quantity", sample.Value)
	}
	return metricsapi.ExternalMetricValue{
		MetricName: strings.ToLower(name),
		Timestamp:  metav1.NewTime(sample.Timestamp),
		Value:      value,
	}, nil
}

// asStatus unwraps the answer, since the library looks only at the outermost error.
func asStatus(err error) error {
	var answer apierrors.APIStatus
	if errors.As(err, &answer) {
		return &apierrors.StatusError{ErrStatus: answer.Status()}
	}
	return apierrors.NewInternalError(err)
}
