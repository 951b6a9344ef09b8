package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

const (
	// recommenderMetric is Tidemark's name for a recommender's value.
	recommenderMetric = "recommender"

	// These are reasons of waits that count from lastScaleTime.
	backoffUpscale, backoffDownscale, backoffBoth = recommendationv1alpha1.ReasonBackoffUpscale, recommendationv1alpha1.ReasonBackoffDownscale, "BackoffBoth"
	sampleBeforeScale                             = "SampleBeforeScale"
)

var (
	// unappliedSteps follow the deciding step, and say only that it is advice.
	unappliedSteps = []string{
		recommendationv1alpha1.ReasonDryRun, recommendationv1alpha1.ReasonNamespaceNotSelected,
		recommendationv1alpha1.ReasonOtherController, recommendationv1alpha1.ReasonBeingDeleted,
	}
	// undecidedReasons are those of a step or a condition where no decision could be made.
	undecidedReasons = []string{recommendationv1alpha1.ReasonFailedSpecCheck, recommendationv1alpha1.ReasonFailedGetScale}
)

type wpa struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		DryRun bool `json:"dryRun"`
	} `json:"spec"`
	Status wpav1alpha1.Status `json:"status"`
}

func (t *comparer) compareWPAs(ctx context.Context) ([]row, error) {
	wpas := inspect.List[wpa](ctx, t.client.Resource(wpav1alpha1.Resource).Namespace(t.namespace), metav1.ListOptions{})
	if len(wpas.Items)+len(wpas.Undecodable) == 0 {
		return nil, listError(kindWPA, wpas)
	}
	listed := inspect.List[recommendationv1alpha1.Recommendation](ctx,
		t.client.Resource(recommendationv1alpha1.Resource).Namespace(t.namespace), metav1.ListOptions{})
	if listed.Err != nil {
		return nil, fmt.Errorf("reading Tidemark's Recommendations: %w; `kubectl wpa doctor` shows whether it is installed and running", listed.Err)
	}
	recommendations := map[types.NamespacedName]*recommendationv1alpha1.Recommendation{}
	for i, item := range listed.Items {
		recommendations[types.NamespacedName{Namespace: item.Namespace, Name: item.Name}] = &listed.Items[i]
	}

	var rows []row
	for _, object := range wpas.Undecodable {
		rows = append(rows, row{Namespace: object.Namespace, Kind: kindWPA, Name: object.Name}.skipped(object.Err.Error()))
	}
	for _, object := range wpas.Items {
		rows = append(rows, object.compare(recommendations[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}], t.tolerance)...)
	}
	return rows, nil
}

func (w *wpa) compare(advice *recommendationv1alpha1.Recommendation, tolerance tolerance) []row {
	whole := row{Namespace: w.Namespace, Kind: kindWPA, Name: w.Name}
	switch {
	case inspect.LastStatusWriter(&w.ObjectMeta) == inspect.TidemarkManager:
		return []row{whole.skipped(ownStatus)}
	case len(w.Status.Conditions)+len(w.Status.CurrentMetrics) == 0 && w.Status.DesiredReplicas == 0:
		return []row{whole.skipped("Datadog's controller has written no status")}
	case advice == nil:
		return []row{whole.skipped("Tidemark has no Recommendation for it; check Tidemark's WATCH_NAMESPACE")}
	case decidingStep(advice).Reason == recommendationv1alpha1.ReasonTargetAwaited:
		return []row{whole.skipped("Tidemark has yet to read its target; run this again")}
	}
	if step := decidingStep(advice); step.Reason != "" {
		whole.DecidingStep = step.Reason + ": " + step.Message
	}
	return append([]row{w.compareReplicas(whole, advice)}, w.compareMetrics(whole, advice, tolerance)...)
}

func (w *wpa) compareReplicas(r row, advice *recommendationv1alpha1.Recommendation) row {
	r.Figure = "replicas"
	if !slices.Contains(undecidedReasons, decidingStep(advice).Reason) {
		r.Tidemark = new(float64(advice.Replicas.Recommended))
	}
	if fault := w.failing("AbleToScale"); slices.Contains(undecidedReasons, fault.Reason) {
		r.Why = "Datadog's controller says " + fault.Reason
		return r.judged(exactly)
	}
	desired := w.desired()
	if r.Datadog = new(float64(desired)); r.Tidemark == nil {
		return r.judged(exactly)
	}
	// Two decisions that start from different counts say nothing about each other.
	if current := advice.Replicas.Current; current != w.Status.CurrentReplicas && (current != desired || w.Spec.DryRun) {
		return r.skipped(fmt.Sprintf("the status is from when the target had %d replicas, and it now has %d; run this again", w.Status.CurrentReplicas, current))
	}
	if w.Spec.DryRun {
		return w.compareDryRun(r, advice)
	}
	return r.judged(exactly)
}

// desired is the count that Datadog's controller wants. While a metric fails, it
// leaves the target alone and desiredReplicas as it was: 0, if there never was a value.
func (w *wpa) desired() int32 {
	if w.Status.DesiredReplicas == 0 || strings.HasPrefix(w.failing("ScalingActive").Reason, "FailedGet") {
		return w.Status.CurrentReplicas
	}
	return w.Status.DesiredReplicas
}

// compareDryRun allows for Datadog's controller stamping lastScaleTime at each
// dry-run decision. Tidemark reads that as a scale, and so always waits just when
// the status shows a move, and moves just before it does.
func (w *wpa) compareDryRun(r row, advice *recommendationv1alpha1.Recommendation) row {
	step, waitsFor := decidingStep(advice), w.failing("AbleToScale").Reason
	switch moves, counts := w.desired() != w.Status.CurrentReplicas, advice.Replicas; {
	case moves && (step.Reason == backoffUpscale || step.Reason == backoffDownscale):
		r.Tidemark, r.Why = new(float64(step.From)), "Tidemark's count is that before the window which this dry-run decision began"
	case moves && step.Reason == sampleBeforeScale:
		return r.skipped("Tidemark waits for a value that is newer than this dry-run decision; compare the metrics' values")
	case !moves && counts.Recommended > counts.Current && (waitsFor == backoffBoth || waitsFor == backoffUpscale),
		!moves && counts.Recommended < counts.Current && (waitsFor == backoffBoth || waitsFor == backoffDownscale):
		return r.skipped("the status is from a forbidden window that has ended since; run this again")
	}
	return r.judged(exactly)
}

func (w *wpa) compareMetrics(whole row, advice *recommendationv1alpha1.Recommendation, tolerance tolerance) []row {
	unmatched := w.values()
	noValue := "Datadog's controller shows no value"
	// The status may keep values from before the failure.
	if fault := w.failing("ScalingActive"); fault.Type != "" {
		unmatched, noValue = nil, "Datadog's controller says "+fault.Reason
	}
	var rows []row
	for _, metric := range advice.Metrics {
		r := whole
		r.Figure, r.Why = metric.Name, cmp.Or(metric.Error, metric.Query)
		if metric.Value != nil {
			r.Tidemark = new(figure.Float(*metric.Value))
		}
		// A name can occur twice, with different selectors. Both sides keep the spec's order.
		if i := slices.IndexFunc(unmatched, func(v namedValue) bool { return v.name == metric.Name || metric.Name == recommenderMetric }); i >= 0 {
			r.Datadog = new(unmatched[i].value)
			unmatched = slices.Delete(unmatched, i, i+1)
		} else {
			r.Why = join(noValue, r.Why)
		}
		if metric.Value == nil && metric.Error == "" {
			rows = append(rows, r.skipped("Tidemark has neither a value nor an error for it"))
			continue
		}
		rows = append(rows, r.judged(tolerance.allowsInThousandths))
	}
	for _, value := range unmatched {
		r := whole
		r.Figure, r.Datadog = value.name, new(value.value)
		rows = append(rows, r.skipped("Tidemark's decision does not use this metric"))
	}
	return rows
}

type namedValue struct {
	name  string
	value float64
}

func (w *wpa) values() []namedValue {
	var values []namedValue
	for _, metric := range w.Status.CurrentMetrics {
		if metric.External != nil {
			values = append(values, namedValue{metric.External.MetricName, figure.Float(metric.External.CurrentValue)})
		} else if metric.Resource != nil {
			values = append(values, namedValue{string(metric.Resource.Name), figure.Float(metric.Resource.CurrentAverageValue)})
		}
	}
	return values
}

// failing returns the condition if it is False, and otherwise the zero value.
func (w *wpa) failing(kind wpav1alpha1.ConditionType) wpav1alpha1.Condition {
	for _, condition := range w.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionFalse {
			return condition
		}
	}
	return wpav1alpha1.Condition{}
}

func decidingStep(advice *recommendationv1alpha1.Recommendation) recommendationv1alpha1.Step {
	for _, step := range slices.Backward(advice.Steps) {
		if !slices.Contains(unappliedSteps, step.Reason) {
			return step
		}
	}
	return recommendationv1alpha1.Step{}
}

func join(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}
