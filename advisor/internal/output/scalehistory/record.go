package scalehistory

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// record is one scale, as its autoscaler decided it, as its target showed it, or both.
// The JSON names are part of the stored format.
type record struct {
	Time    int64  `json:"t"` // Unix seconds
	From    int32  `json:"from"`
	To      int32  `json:"to"`
	Ready   int32  `json:"ready"`
	DryRun  bool   `json:"dryRun,omitempty"`
	Manager string `json:"manager,omitempty"`
	ByOther bool   `json:"byOther,omitempty"`
	Late    bool   `json:"late,omitempty"`

	// Decided is true once the autoscaler has reported the scale. Reason is its deciding step's.
	Decided bool   `json:"decided,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Target, a checksum of its UID, and Generation are set once a watch has shown the
	// scale. They are the same on every replica, which the time of a watch event is not.
	Target     uint32 `json:"target,omitempty"`
	Generation int64  `json:"generation,omitempty"`

	// details is JSON, which only a reader decodes. It is empty where there are none, or they were dropped.
	details string
	// generationBefore and sequence are known only until the record is stored.
	generationBefore int64
	sequence         uint64
}

type details struct {
	Metrics []storedMetric                `json:"metrics,omitempty"`
	Steps   []recommendationv1alpha1.Step `json:"steps,omitempty"`
}

// storedMetric replaces two fields with forms that pack better.
type storedMetric struct {
	recommendationv1alpha1.Metric
	// Decimal is the value as messages spell it, 1.5 for 1500m, so that one column serves both.
	Decimal string `json:"decimal,omitempty"`
	// Age is in seconds before the scale.
	Age *int64 `json:"age,omitempty"`
}

func decidedRecord(scale Scale) record {
	r := record{Time: scale.Time.Unix(), From: scale.From, To: scale.To, Ready: scale.Ready, DryRun: scale.DryRun, Manager: scale.Manager, Decided: true}
	for _, step := range scale.Steps {
		if step.From != step.To {
			r.Reason = step.Reason
		}
	}
	kept := details{Steps: scale.Steps}
	for _, metric := range scale.Metrics {
		packed := storedMetric{Metric: metric}
		if metric.Timestamp != nil {
			packed.Timestamp, packed.Age = nil, new(r.Time-metric.Timestamp.Unix())
		}
		if value := metric.Value; value != nil && value.Format == resource.DecimalSI {
			packed.Value, packed.Decimal = nil, decimal(value.DeepCopy())
		}
		kept.Metrics = append(kept.Metrics, packed)
	}
	text, _ := json.Marshal(kept) // plain data cannot fail
	r.details = string(text)
	return r
}

func decimal(value resource.Quantity) string {
	text := value.AsDec().String()
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func (r record) moment() time.Time { return time.Unix(r.Time, 0).UTC() }

func (r record) scale() Scale {
	scale := Scale{
		Time: metav1.NewTime(r.moment()), From: r.From, To: r.To, Ready: r.Ready, DryRun: r.DryRun,
		Manager: r.Manager, ByOther: r.ByOther, NoticedLate: r.Late,
	}
	var kept details
	if !hasModestQuantities(r.details) || json.Unmarshal([]byte(r.details), &kept) != nil {
		if r.Reason != "" {
			scale.Steps = []recommendationv1alpha1.Step{{Reason: r.Reason, From: r.From, To: r.To, Message: "the values and any other steps are no longer kept"}}
		}
		return scale
	}
	scale.Steps = kept.Steps
	for _, packed := range kept.Metrics {
		metric := packed.Metric
		if value, err := resource.ParseQuantity(packed.Decimal); err == nil {
			metric.Value = resource.NewDecimalQuantity(*value.AsDec(), resource.DecimalSI)
		}
		if metric.Timestamp = nil; packed.Age != nil {
			if measured := time.Unix(r.Time-*packed.Age, 0).UTC(); stored.IsTime(measured) {
				metric.Timestamp = &metav1.Time{Time: measured}
			}
		}
		scale.Metrics = append(scale.Metrics, metric)
	}
	return scale
}

// quantities is decoded first, since the API's own type can take minutes to parse damaged text.
type quantities struct {
	Metrics []struct{ Value, Decimal, LowWatermark, HighWatermark, Target *stored.Quantity }
}

func hasModestQuantities(details string) bool {
	return json.Unmarshal([]byte(details), &quantities{}) == nil
}
