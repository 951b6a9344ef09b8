// Package histories answers requests for a MetricHistory.
package histories

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// timeLimit leaves room to answer before the library gives up on a create, at 34 s.
const timeLimit = 25 * time.Second

// Source knows autoscalers and their metrics' past.
type Source interface {
	// ExternalMetrics are those of a WPA, or of hpa:NAME. Its error carries a status.
	ExternalMetrics(namespace, autoscaler string) ([]provider.Metric, error)
	History(context.Context, provider.HistoryRequest) (provider.History, error)
}

// Storage stores nothing. With no list or delete verb, kubectl get, the
// namespace controller and the garbage collector pass it by.
type Storage struct {
	Source     Source
	Authorizer authorizer.UnconditionalAuthorizer
	Clock      clock.PassiveClock
}

var _ interface {
	rest.Storage
	rest.Scoper
	rest.SingularNameProvider
	rest.Creater
} = (*Storage)(nil)

// New implements rest.Storage.
func (*Storage) New() runtime.Object { return &v1alpha1.MetricHistory{} }

// Destroy implements rest.Storage.
func (*Storage) Destroy() {}

// NamespaceScoped implements rest.Scoper.
func (*Storage) NamespaceScoped() bool { return true }

// GetSingularName implements rest.SingularNameProvider.
func (*Storage) GetSingularName() string { return "metrichistory" }

// Create answers in the status. A dry run makes every check that costs no quota.
func (s *Storage) Create(ctx context.Context, object runtime.Object, _ rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	asked := object.(*v1alpha1.MetricHistory)
	namespace, spec := request.NamespaceValue(ctx), asked.Spec
	if problems := validate(spec); len(problems) > 0 {
		return nil, apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.HistoryKind).GroupKind(), asked.Name, problems)
	}
	if err := s.authorize(ctx, namespace, spec); err != nil {
		return nil, err
	}
	metrics, err := s.Source.ExternalMetrics(namespace, spec.Autoscaler)
	if err != nil {
		return nil, err
	}
	if len(metrics) == 0 {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s has no External metric, and Datadog has the history of no other kind; use a CSV file", spec.Autoscaler))
	}
	if replicas := spec.ReplicasMetric; replicas != nil {
		metrics = append(slices.Clip(metrics), provider.Metric{Namespace: namespace, Name: replicas.Name, Selector: replicas.Selector})
	}

	spec.Until = cmp.Or(spec.Until, &metav1.Time{Time: s.Clock.Now()})
	answer := &v1alpha1.MetricHistory{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cmp.Or(asked.Name, spec.Autoscaler)}, Spec: spec}
	if len(options.DryRun) > 0 {
		return answer, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	history, err := s.Source.History(ctx, provider.HistoryRequest{Metrics: metrics, From: spec.From.Time, Until: spec.Until.Time})
	if err != nil {
		return nil, err
	}
	answer.Status = statusOf(metrics, history, spec.ReplicasMetric != nil)
	return answer, nil
}

func statusOf(metrics []provider.Metric, history provider.History, lastIsReplicas bool) v1alpha1.MetricHistoryStatus {
	status := v1alpha1.MetricHistoryStatus{Until: metav1.NewTime(history.Until)}
	for i, metric := range history.Metrics {
		series := v1alpha1.MetricSeries{Name: metrics[i].Name, Query: metric.Query, Segments: segmentsOf(metric.Series)}
		if failure := metric.Failure; failure != nil {
			series.Reason, series.Message = string(failure.Reason), failure.Message
		}
		if lastIsReplicas && i == len(metrics)-1 {
			status.Replicas = &series
		} else {
			status.Metrics = append(status.Metrics, series)
		}
	}
	return status
}

func segmentsOf(series timeseries.Series) (segments []v1alpha1.Segment) {
	start := 0
	for minute := range len(series.Values) + 1 {
		if _, known := series.At(minute); known {
			continue
		}
		if minute > start {
			segments = append(segments, v1alpha1.Segment{Start: metav1.NewTime(series.Time(start)), Values: series.Values[start:minute]})
		}
		start = minute + 1
	}
	return segments
}
