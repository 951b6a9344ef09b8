package report

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/utils/clock"
)

// Exporter renders series from the latest reports at each scrape, so a WPA's
// series go when it does. A registry would hold, check and sort them all at
// once, and 10,000 WPAs have a quarter of a million.
type Exporter struct {
	reports  iter.Seq[*Report]
	clock    clock.PassiveClock
	families []family
}

// NewExporter returns an exporter whose labels_info carries the given WPA labels.
func NewExporter(reports iter.Seq[*Report], clock clock.PassiveClock, labelKeys []string) *Exporter {
	return &Exporter{reports, clock, slices.Concat(families, []family{labelsInfo(labelKeys)})}
}

// Families renders one at a time, leaving out those that are empty.
func (e *Exporter) Families(yield func(*dto.MetricFamily) bool) {
	reports := slices.SortedFunc(e.reports, func(a, b *Report) int {
		return cmp.Or(strings.Compare(a.Meta.Namespace, b.Meta.Namespace), strings.Compare(a.Meta.Name, b.Meta.Name))
	})
	labels, now := make([][]*dto.LabelPair, len(reports)), e.clock.Now()
	for i, r := range reports {
		labels[i] = withLabels(nil, wpaLabels, r.labelValues())
	}
	for _, family := range e.families {
		out := &dto.MetricFamily{Name: &family.name, Help: &family.help, Type: &family.kind}
		for i, r := range reports {
			family.fill(series{Report: r, scraped: now, out: out, labels: labels[i], more: family.more})
		}
		if len(out.GetMetric()) > 0 && !yield(out) {
			return
		}
	}
}

// Describe lets a registry reserve the names, so that nothing beside it can take one.
func (e *Exporter) Describe(out chan<- *prometheus.Desc) {
	for _, family := range e.families {
		out <- prometheus.NewDesc(family.name, family.help, slices.Concat(wpaLabels, family.more), nil)
	}
}

// Collect leaves the series to Families.
func (e *Exporter) Collect(chan<- prometheus.Metric) {}

// family is a kind of series.
type family struct {
	name, help string
	kind       dto.MetricType
	fill       func(series)
	// more names its labels beyond wpaLabels.
	more []string
}

func gauge(name, help string, fill func(series), more ...string) family {
	return family{name, help, dto.MetricType_GAUGE, fill, more}
}

func counter(name, help string, fill func(series)) family {
	return family{name, help, dto.MetricType_COUNTER, fill, nil}
}

// series are one WPA's in one family.
type series struct {
	*Report
	scraped time.Time
	out     *dto.MetricFamily
	labels  []*dto.LabelPair // shared by all of the WPA's
	more    []string
}

func (s series) add(value float64, moreValues ...string) {
	metric := &dto.Metric{Label: withLabels(s.labels, s.more, moreValues)}
	if s.out.GetType() == dto.MetricType_COUNTER {
		metric.Counter = &dto.Counter{Value: &value}
	} else {
		metric.Gauge = &dto.Gauge{Value: &value}
	}
	s.out.Metric = append(s.out.Metric, metric)
}

func (s series) flag(set bool, moreValues ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.add(value, moreValues...)
}

func withLabels(shared []*dto.LabelPair, names, values []string) []*dto.LabelPair {
	if len(names) == 0 {
		return shared
	}
	pairs := append(make([]*dto.LabelPair, 0, len(shared)+len(names)), shared...)
	for i := range names {
		pairs = append(pairs, &dto.LabelPair{Name: &names[i], Value: &values[i]})
	}
	slices.SortFunc(pairs, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return pairs
}
