package inspect

import (
	"context"
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

var (
	// ExternalMetrics is the API in which each metric's name is a resource.
	ExternalMetrics = schema.GroupVersion{Group: "external.metrics.k8s.io", Version: "v1beta1"}
	// HPAs is the resource of HorizontalPodAutoscaler.
	HPAs = autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")
)

// The reasons in Tidemark's answers that the plugin acts on. They are spelt out
// because the package that declares them links the Datadog client.
const (
	ReasonBadKeys      = "BadKeys"
	ReasonNoQuota      = "NoQuota"
	ReasonOutage       = "Outage"
	ReasonNotReady     = "NotReady"
	ReasonNoData       = "NoData"
	ReasonNoRecentData = "NoRecentData"
)

// ReadMetric returns the sum of an external metric's items, as an HPA takes it.
func ReadMetric(ctx context.Context, client dynamic.Interface, namespace string, metric autoscalingv2.MetricIdentifier) (float64, error) {
	var options metav1.ListOptions
	if metric.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(metric.Selector)
		if err != nil {
			return 0, fmt.Errorf("its selector is not valid: %w", err)
		}
		options.LabelSelector = selector.String()
	}
	type item struct {
		Value resource.Quantity `json:"value"`
	}
	listing := List[item](ctx, client.Resource(ExternalMetrics.WithResource(metric.Name)).Namespace(namespace), options)
	if listing.Err != nil {
		return 0, listing.Err
	}
	if len(listing.Items) == 0 || len(listing.Undecodable) > 0 {
		return 0, errors.New("the reply holds no usable value")
	}
	var sum resource.Quantity
	for _, item := range listing.Items {
		sum.Add(item.Value)
	}
	return figure.Float(sum), nil
}

// DatadogMetric leaves out the durations, which the CRD does not check.
type DatadogMetric struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ExternalMetricName string `json:"externalMetricName"`
	} `json:"spec"`
	Status providerv1alpha1.DatadogMetricStatus `json:"status"`
}

// Condition returns the zero value if the condition is absent.
func (m *DatadogMetric) Condition(kind providerv1alpha1.ConditionType) providerv1alpha1.Condition {
	for _, condition := range m.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return providerv1alpha1.Condition{}
}
