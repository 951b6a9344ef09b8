package report

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	testclock "k8s.io/utils/clock/testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
)

// registryOf holds the same series as an exporter, as constant metrics of an ordinary collector.
func registryOf(exporter *Exporter) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(uncheckedCollector(func(out chan<- prometheus.Metric) {
		for family := range exporter.Families {
			var names, values []string
			for _, label := range family.GetMetric()[0].GetLabel() {
				names = append(names, label.GetName())
			}
			description := prometheus.NewDesc(family.GetName(), family.GetHelp(), names, nil)
			for _, metric := range family.GetMetric() {
				values = values[:0]
				for _, label := range metric.GetLabel() {
					values = append(values, label.GetValue())
				}
				out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, metric.GetGauge().GetValue(), values...)
			}
		}
	}))
	return registry
}

type uncheckedCollector func(chan<- prometheus.Metric)

func (c uncheckedCollector) Describe(chan<- *prometheus.Desc)     {}
func (c uncheckedCollector) Collect(out chan<- prometheus.Metric) { c(out) }

// BenchmarkScrape shows what the Exporter saves by going round the registry, for 10,000 WPAs.
func BenchmarkScrape(b *testing.B) {
	reports := make([]*Report, 10_000)
	for i := range reports {
		reports[i] = reportOn(start, decision.History{}, sampleOf(60))
		reports[i].Meta.Name = fmt.Sprint("web-", i)
	}
	exporter := NewExporter(slices.Values(reports), testclock.NewFakePassiveClock(start), nil)
	for name, families := range map[string]func() iter.Seq[*dto.MetricFamily]{
		"exporter": func() iter.Seq[*dto.MetricFamily] { return exporter.Families },
		"registry": func() iter.Seq[*dto.MetricFamily] {
			gathered, err := registryOf(exporter).Gather()
			if err != nil {
				b.Fatal(err)
			}
			return slices.Values(gathered)
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for family := range families() {
					if _, err := expfmt.MetricFamilyToText(io.Discard, family); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
