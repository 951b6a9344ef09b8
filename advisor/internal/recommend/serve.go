package recommend

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/autoscalers"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Serve answers a request to the external metrics API, with a value that is safe
// for the HPAs that read it. Only the sample's Value and Timestamp are set.
func (r *Recommender) Serve(ctx context.Context, metric provider.Metric) (provider.Sample, error) {
	if name, isPolicy := metricname.Policy(metric.Name); isPolicy {
		return r.servePolicy(metric.Namespace, name)
	}
	return r.Provider.Serve(ctx, metric, r.choiceFor(metric))
}

func (r *Recommender) choiceFor(metric provider.Metric) provider.Choice {
	return func(sample provider.Sample) (provider.Bucket, *provider.Failure) {
		return servedValue(metric.Name, sample, r.readersOf(metric))
	}
}

// readersOf returns the HPAs that a request may be for, KEDA's included. It
// returns none if any of them is not understood.
func (r *Recommender) readersOf(metric provider.Metric) (readers []hpa.Reader) {
	key := autoscalers.MetricKey(metric)
	for _, stock := range r.Inputs.Autoscalers.HPAsReading(key) {
		reader := hpa.Reader{Policy: &stock.Policy, Replicas: stock.Status.Replicas(), LastScale: stock.Status.LastScale}
		target, err := r.Inputs.Workloads.Get(stock.Target)
		if stock.Invalid != nil || err != nil && !stock.Status.Written {
			return nil
		}
		if err == nil {
			reader.Replicas = target.Replicas
		}
		keys := stock.MetricKeys
		for _, source := range stock.Policy.Metrics {
			if source.Type != autoscalingv2.ExternalMetricSourceType || metricname.IsPolicy(source.Name) {
				continue
			}
			if reader.Metric, reader.Min = source, stock.Policy.Min; metricname.IsKEDAs(source.Selector) {
				reader.Min = 0 // KEDA itself goes below its HPA's minimum
			}
			if keys[0] == key {
				readers = append(readers, reader)
			}
			keys = keys[1:]
		}
	}
	return readers
}

// servedValue makes of a sample the one number that an HPA takes: one that
// removes replicas only with proof, and adds none for a load that has passed.
// Where there is no such number it fails, which keeps an HPA from scaling down.
func servedValue(name string, sample provider.Sample, readers []hpa.Reader) (provider.Bucket, *provider.Failure) {
	fail := func(reason provider.Reason, format string, arguments ...any) (provider.Bucket, *provider.Failure) {
		return provider.Bucket{}, &provider.Failure{Reason: reason, Message: fmt.Sprintf("%.350s", name) + fmt.Sprintf(format, arguments...)}
	}
	lowersAny := func(value float64) bool {
		return slices.ContainsFunc(readers, func(r hpa.Reader) bool { return r.Lowers(value) })
	}
	if sample.Value < 0 {
		return fail(provider.ReasonNegative, " is not served: %s", decision.NegativeValue)
	}
	served := sample.Peak()
	if slices.ContainsFunc(readers, func(r hpa.Reader) bool { return r.Raises(served.Value) }) {
		served = holdingValue(sample, readers)
	}

	switch doubt := sample.Doubt; {
	case doubt == 0, doubt == provider.Rising:
	case len(readers) == 0 && doubt == provider.Restored, len(readers) > 0 && !lowersAny(served.Value):
	case doubt == provider.Overdue:
		return fail(provider.ReasonUnsettled, " %s, so it may not remove replicas; it is served again after its next refresh", sample.DescribeDoubt())
	default:
		return fail(provider.ReasonUnsettled, " %s, and may not remove replicas; it is served once a whole bucket has settled. "+
			"If this lasts, raise its DatadogMetric's timeWindow", doubt)
	}

	most := float64(hpa.MaxValue)
	for _, reader := range readers {
		most = min(most, reader.Most())
	}
	if served.Value > most {
		if served.Value = most; lowersAny(most) {
			return fail(provider.ReasonTooLarge, " is too large for the arithmetic of an HPA that reads it; correct that HPA's target, or the query's units")
		}
	}
	return served, nil
}

// holdingValue is for a peak that would add replicas. An HPA multiplies a
// per-replica figure by its count again in every pass, so a peak that has
// passed is served only as far as it keeps the count.
func holdingValue(sample provider.Sample, readers []hpa.Reader) provider.Bucket {
	served := provider.Bucket{Value: sample.Value, Timestamp: sample.Timestamp}
	answered := func(r hpa.Reader) bool { return r.PerReplica() && sample.Timestamp.Before(r.LastScale) }
	if !sample.Newer.Timestamp.IsZero() && !slices.ContainsFunc(readers, func(r hpa.Reader) bool { return !answered(r) }) {
		served = sample.Newer
	}
	for _, reader := range readers {
		if served.Value < reader.Steady()*(1-reader.Policy.Down.Tolerance) {
			served.Value = min(reader.Steady(), sample.Peak().Value)
		}
	}
	return served
}
