package compare

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

const (
	ownStatus = "Tidemark wrote this status itself; compare while it runs with --dry-run"
	// abandonedAfter is twenty of the Cluster Agent's refreshes, each of which rewrites the status.
	abandonedAfter = 10 * time.Minute
)

// reading is a value that the Cluster Agent served, and how to ask Tidemark for
// the same. Its row has a Result already if there is no need to ask.
type reading struct {
	row
	metric autoscalingv2.MetricIdentifier
	// divisor is the replica count for a value that is shown per pod, and otherwise 1.
	divisor int32
}

func undecodable(kind string, objects []inspect.Undecodable) []reading {
	var readings []reading
	for _, object := range objects {
		readings = append(readings, reading{row: row{Namespace: object.Namespace, Kind: kind, Name: object.Name}.skipped(object.Err.Error())})
	}
	return readings
}

// datadogMetrics leaves out those that the Cluster Agent does not refresh, and
// those that it generated, whose values are compared on their HPA or WPA.
func (t *comparer) datadogMetrics(ctx context.Context) ([]reading, error) {
	listing := inspect.List[inspect.DatadogMetric](ctx, t.client.Resource(providerv1alpha1.Resource).Namespace(t.namespace), metav1.ListOptions{})
	readings := undecodable(kindDatadogMetric, listing.Undecodable)
	for _, metric := range listing.Items {
		if metric.Spec.ExternalMetricName == "" && metric.Condition(providerv1alpha1.ConditionActive).Status != metav1.ConditionFalse {
			readings = append(readings, reading{
				row:     t.datadogMetricRow(&metric),
				metric:  autoscalingv2.MetricIdentifier{Name: metricname.ReferencePrefix + metric.Namespace + ":" + metric.Name},
				divisor: 1,
			})
		}
	}
	return readings, listError(kindDatadogMetric, listing)
}

func (t *comparer) datadogMetricRow(metric *inspect.DatadogMetric) row {
	r := row{Namespace: metric.Namespace, Kind: kindDatadogMetric, Name: metric.Name, Figure: "value"}
	valid := metric.Condition(providerv1alpha1.ConditionValid)
	switch {
	case inspect.LastStatusWriter(&metric.ObjectMeta) == inspect.TidemarkManager:
		return r.skipped(ownStatus)
	case valid.Status == "":
		return r.skipped("the Cluster Agent has written no status")
	case !valid.LastUpdateTime.IsZero() && t.now.Sub(valid.LastUpdateTime.Time) > abandonedAfter:
		return r.skipped(fmt.Sprintf("its status is %s old; check that the Cluster Agent runs", duration.HumanDuration(t.now.Sub(valid.LastUpdateTime.Time))))
	case valid.Status != metav1.ConditionTrue:
		// Its message is left out: the Cluster Agent expands variables in it, and those can be keys.
		r.Why = "the Cluster Agent marks it invalid"
		return r
	}
	value, err := strconv.ParseFloat(metric.Status.CurrentValue, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return r.skipped(fmt.Sprintf("status.currentValue %.40q is not a number", metric.Status.CurrentValue))
	}
	r.Datadog = &value
	return r
}

// hpaMetrics leaves out KEDA's metrics and ScalingPolicies' counts, which are not Datadog's.
func (t *comparer) hpaMetrics(ctx context.Context) ([]reading, error) {
	listing := inspect.List[autoscalingv2.HorizontalPodAutoscaler](ctx, t.client.Resource(inspect.HPAs).Namespace(t.namespace), metav1.ListOptions{})
	readings := undecodable(kindHPA, listing.Undecodable)
	for _, hpa := range listing.Items {
		for i, metric := range hpa.Spec.Metrics {
			if metric.External != nil && !metricname.IsKEDAs(metric.External.Metric.Selector) && !metricname.IsPolicy(metric.External.Metric.Name) {
				readings = append(readings, hpaReading(&hpa, i))
			}
		}
	}
	return readings, listError(kindHPA, listing)
}

func hpaReading(hpa *autoscalingv2.HorizontalPodAutoscaler, index int) reading {
	metric := hpa.Spec.Metrics[index].External.Metric
	r := reading{row: row{Namespace: hpa.Namespace, Kind: kindHPA, Name: hpa.Name, Figure: metric.Name}, metric: metric, divisor: 1}
	// The status has an entry for each metric of the spec, which is empty where the read failed.
	var shown autoscalingv2.MetricValueStatus
	if statuses := hpa.Status.CurrentMetrics; index < len(statuses) && statuses[index].External != nil && statuses[index].External.Metric.Name == metric.Name {
		shown = statuses[index].External.Current
	}
	switch {
	case shown.AverageValue != nil && hpa.Status.CurrentReplicas > 0:
		r.Datadog, r.divisor = new(figure.Float(*shown.AverageValue)), hpa.Status.CurrentReplicas
		r.Why = fmt.Sprintf("for each of %d replicas", r.divisor)
	case shown.Value != nil:
		r.Datadog = new(figure.Float(*shown.Value))
	default:
		r.row = r.skipped("the HPA's status shows no value; `kubectl describe` it for the cause")
	}
	return r
}
