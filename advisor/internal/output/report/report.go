// Package report renders a decision as WPA status, a Recommendation, events and
// Prometheus series, so that all four tell the same story.
package report

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// Cause is a reason with its words. The zero value is no cause.
type Cause struct {
	Reason  decision.Reason
	Message string
}

// Report is one evaluation of a WPA. Nothing in it changes once it is shared.
type Report struct {
	Meta             *metav1.ObjectMeta
	Spec             *wpav1alpha1.Spec
	LifecycleControl bool
	Findings         []findings.Finding
	Now              time.Time

	// Target is the spec's reference, completed where it could be resolved.
	Target wpav1alpha1.CrossVersionObjectReference
	// Fault says why there is no decision. Without one, the next group is set.
	Fault Cause

	Policy   decision.Policy
	Samples  []decision.Sample
	Origins  []Origin // by metric
	Decision decision.Decision
	// Forecast is nil without one.
	Forecast *Forecast

	History decision.History
	// Unapplied says why the decision is only advice.
	Unapplied Cause
	// ScaleError is why the latest attempt to apply it failed, or why scales do not last.
	ScaleError string
	// Scaled is true when this decision was applied, or a dry run counted it.
	Scaled bool
	Totals Totals
}

// Origin is what the provider knows of a Datadog metric, beyond its sample.
type Origin struct {
	Query, FailureReason string
}

// Totals count scales.
type Totals struct {
	// Scales continues from the stored status. The replica counts start with the process.
	Scales                   int32
	ReplicasUp, ReplicasDown int64
}

func (r *Report) decided() bool { return r.Fault.Reason == "" }

// value is the figure to show for a metric.
func (r *Report) value(index int) (value float64, known bool) {
	proposal, sample := r.Decision.Proposals[index], r.Samples[index]
	if r.Policy.Metrics[index].Source == decision.Recommender {
		return sample.Value, sample.HasValue && sample.Advice.Observed
	}
	return proposal.Usage, proposal.HasUsage
}

// quantity keeps thousandths, or four digits of a smaller value, so that an
// average reads 33333m rather than 33333333334n.
func quantity(value float64) resource.Quantity {
	decimals := 3
	if magnitude := math.Abs(value); magnitude > 0 && magnitude < 1 {
		decimals = min(9, 3-int(math.Floor(math.Log10(magnitude))))
	}
	return figure.Rounded(value, 'f', decimals)
}
