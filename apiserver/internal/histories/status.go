package histories

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

func statusOf(asked provider.HistoryRequest, past provider.History, lastIsReplicas bool) v1alpha1.MetricHistoryStatus {
	status := v1alpha1.MetricHistoryStatus{Until: metav1.NewTime(past.Until), ClusterName: past.Cluster}
	for i, metric := range past.Metrics {
		if len(asked.Queries) > 0 {
			status.Metrics = append(status.Metrics, seriesOf("query", metric))
		} else if series := seriesOf(asked.Metrics[i].Name, metric); lastIsReplicas && i == len(asked.Metrics)-1 {
			status.Replicas = &series
		} else {
			status.Metrics = append(status.Metrics, series)
		}
	}
	for i, measured := range past.Workloads {
		of := asked.Workloads[i]
		workload := v1alpha1.WorkloadHistory{WorkloadReference: v1alpha1.WorkloadReference{Namespace: of.Namespace, Kind: of.Kind, Name: of.Name, Container: of.Container}}
		for j, measure := range measured {
			workload.Measures = append(workload.Measures, seriesOf(string(asked.Measures[j]), measure))
		}
		status.Workloads = append(status.Workloads, workload)
	}
	return status
}

func seriesOf(name string, metric provider.MetricHistory) v1alpha1.MetricSeries {
	series := v1alpha1.MetricSeries{Name: name, Query: metric.Query, Segments: segmentsOf(metric.Series)}
	if metric.Step > time.Minute {
		series.StepSeconds = int32(metric.Step / time.Second)
	}
	if failure := metric.Failure; failure != nil {
		series.Reason, series.Message = string(failure.Reason), failure.Message
	}
	return series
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
