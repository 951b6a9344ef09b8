package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

const gaugeWidth = 20

func (s *screen) writeMetric(metric v1alpha1.Metric) {
	name := metric.Name
	switch {
	case metric.Query != "":
		name += "  (" + metric.Query + ")"
	case metric.Type != "" && metric.Timestamp == nil && metric.Value != nil:
		name += "  (" + metric.Type + ", from the HPA's status)"
	}
	s.page.line("", name)
	s.page.line("  "+gauge(metric), describeMetric(metric, "asks", s.now))
	s.writeFailure(metric)
}

func (s *screen) writeFailure(metric v1alpha1.Metric) {
	if metric.Error != "" {
		s.page.line("  ", cmp.Or(metric.ErrorReason, "Failing")+": "+metric.Error)
	}
}

// amountOf prints quantities with the suffix of the named metric.
func (s *screen) amountOf(name string) func(*resource.Quantity) string {
	var suffix figure.Suffix
	if at := slices.IndexFunc(s.Metrics, func(m v1alpha1.Metric) bool { return m.Name == name }); at >= 0 {
		suffix = figure.Suffix(s.Metrics[at].Suffix)
	}
	return func(quantity *resource.Quantity) string { return suffix.Format(figure.Float(*quantity)) }
}

// describeMetric gives, for instance, "225, above 50 to 100; asks for 9; data 12s old".
func describeMetric(metric v1alpha1.Metric, asks string, at time.Time) string {
	suffix, unit := figure.Suffix(metric.Suffix), ""
	if metric.TargetType == "Utilization" {
		unit = "%"
	}
	amount := func(quantity *resource.Quantity) string { return suffix.Format(figure.Float(*quantity)) + unit }
	written := func(quantity *resource.Quantity) string { return suffix.Exact(figure.Float(*quantity)) + unit }
	// An HPA's band is worked out from its target.
	edge := written
	if metric.Target != nil {
		edge = amount
	}
	text := "no value"
	if metric.Value != nil {
		if text = amount(metric.Value); metric.TargetType == "AverageValue" {
			text += " per pod"
		}
	}
	if low, high := metric.LowWatermark, metric.HighWatermark; low != nil && high != nil {
		band := edge(low)
		if low.Cmp(*high) != 0 {
			band += " to " + edge(high)
		}
		switch {
		case metric.Value == nil || metric.Position == v1alpha1.PositionUnknown:
			text += "; the band is " + band
		case metric.Position == v1alpha1.PositionWithin && (metric.Value.Cmp(*low) < 0 || metric.Value.Cmp(*high) > 0):
			text += ", within tolerance of " + band
		default:
			text += ", " + strings.ToLower(string(metric.Position)) + " " + band
		}
	}
	if metric.Target != nil {
		text += " (target " + written(metric.Target) + ")"
	}
	if metric.Position != v1alpha1.PositionUnknown {
		text += fmt.Sprintf("; %s for %d", asks, metric.Proposed)
	}
	if metric.Timestamp != nil {
		text += "; data " + span(at.Sub(metric.Timestamp.Time)) + " old"
	}
	return text
}

// gauge draws the value against the band, from zero. A value outside the band
// is never drawn inside it, however near.
func gauge(metric v1alpha1.Metric) string {
	if metric.Value == nil || metric.LowWatermark == nil || metric.HighWatermark == nil {
		return ""
	}
	value, low, high := metric.Value.AsApproximateFloat64(), metric.LowWatermark.AsApproximateFloat64(), metric.HighWatermark.AsApproximateFloat64()
	left, right := min(0, value, low), max(value, high+math.Abs(high)/2)
	if size := right - left; !(size > 0) || math.IsInf(size, 0) {
		return ""
	}
	cell := func(x float64) int { return int(math.Round((x - left) / (right - left) * (gaugeWidth - 1))) }
	opens := min(max(cell(low)-1, 1), gaugeWidth-4)
	closes := min(max(cell(high)+1, opens+2), gaugeWidth-2)
	mark := min(max(cell(value), opens+1), closes-1)
	switch {
	case value < low:
		mark = min(cell(value), opens-1)
	case value > high:
		mark = max(cell(value), closes+1)
	}
	cells := slices.Repeat([]rune{'─'}, gaugeWidth)
	for i := opens; i < closes; i++ {
		cells[i] = '═'
	}
	cells[opens], cells[closes], cells[mark] = '╞', '╡', '●'
	return string(cells) + "  "
}
