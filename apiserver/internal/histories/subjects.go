package histories

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// metricsOf returns the autoscaler's External metrics, and then the replicas metric.
func (s *Storage) metricsOf(namespace string, spec v1alpha1.MetricHistorySpec) (metrics []provider.Metric, err error) {
	if spec.Autoscaler != "" {
		if metrics, err = s.Source.ExternalMetrics(namespace, spec.Autoscaler); err != nil {
			return nil, err
		}
		if len(metrics) == 0 && len(spec.Measures) == 0 {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("%s has no External metric; for its target's CPU or memory, set spec.measures", spec.Autoscaler))
		}
	}
	if replicas := spec.ReplicasMetric; replicas != nil {
		metrics = append(slices.Clip(metrics), provider.Metric{Namespace: namespace, Name: replicas.Name, Selector: replicas.Selector})
	}
	return metrics, nil
}

// namedWorkloads returns the autoscaler's target or spec.workloads, if the caller may have them all.
func (s *Storage) namedWorkloads(ctx context.Context, namespace string, spec v1alpha1.MetricHistorySpec) ([]history.Workload, error) {
	if spec.Autoscaler != "" && len(spec.Measures) > 0 {
		targets, err := s.Source.Targets(namespace)
		return []history.Workload{workloadOf(namespace, targets[spec.Autoscaler])}, err
	}
	var named []history.Workload
	for _, workload := range spec.Workloads {
		named = append(named, history.Workload{Namespace: cmp.Or(workload.Namespace, namespace), Kind: workload.Kind, Name: workload.Name, Container: workload.Container})
	}
	readable, hidden, err := s.divide(ctx, named)
	if len(hidden) > 0 {
		return nil, forbidden(ctx, hidden[0].Name, toGetWorkload(hidden[0]), ", or to get an autoscaler of that workload")
	}
	return readable, err
}

// allWorkloads leaves out those that the caller may not have, and does not say so.
func (s *Storage) allWorkloads(ctx context.Context, namespace string, spec v1alpha1.MetricHistorySpec) ([]history.Workload, error) {
	all, err := s.Source.Workloads(ctx, namespace, spec.From.Time, spec.Until.Time)
	if err != nil {
		return nil, err
	}
	if len(all) > mostWorkloads {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the namespace has had more than the limit of %d workloads; name them in spec.workloads, in pieces", mostWorkloads))
	}
	readable, _, err := s.divide(ctx, all)
	return readable, err
}

// workloadOf takes a kind in any case, as Kubernetes does. One of another API
// group keeps that in its name, so that it cannot pass for a kind of apps.
func workloadOf(namespace string, target autoscalingv2.CrossVersionObjectReference) history.Workload {
	workload := history.Workload{Namespace: namespace, Kind: target.Kind, Name: target.Name}
	if group, _, hasGroup := strings.Cut(target.APIVersion, "/"); hasGroup && group != appsv1.GroupName {
		workload.Kind += "." + group
	}
	for _, kind := range []string{history.Deployment, history.StatefulSet} {
		if strings.EqualFold(workload.Kind, kind) {
			workload.Kind = kind
		}
	}
	return workload
}
